"""What a study publishes: its benchmark and its replication package."""

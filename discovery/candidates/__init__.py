"""From texts to ranked candidate dimensions: extract, cluster, describe, rank."""

"""What was asked and answered: rounds, stored records, the answers that count and those owed."""

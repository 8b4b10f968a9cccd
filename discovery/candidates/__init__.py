"""From texts to candidate dimensions: extract issues, draft dimensions, and read the texts."""

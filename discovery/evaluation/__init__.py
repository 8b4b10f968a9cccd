"""A stance model's predictions, scored against the annotations."""

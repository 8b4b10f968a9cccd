"""Measures of how close a stance model's predictions come to people's answers."""

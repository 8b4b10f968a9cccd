"""Models as annotators."""

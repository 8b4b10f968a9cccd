"""A model's answers: the table that holds them, and the files that they are read from."""

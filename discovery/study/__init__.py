"""`Study`, with one file for each of its stages."""

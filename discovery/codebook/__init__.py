"""The consolidation file that a researcher edits, and the codebook versions made from it."""

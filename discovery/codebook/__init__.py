"""The consolidation file, the frozen versions made from it, and their guidelines."""

"""The stages in order, over a study's folder."""

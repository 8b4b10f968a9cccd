"""Read a corpus, clean its texts and draw a seeded sample."""

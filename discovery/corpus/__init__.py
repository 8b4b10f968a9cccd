"""Reading a corpus, cleaning its texts, drawing a seeded sample, and grouping texts by a column."""

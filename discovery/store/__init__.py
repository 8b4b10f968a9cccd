"""A study's folder: its files, its run record, and one consistent view of them."""

"""Pages, plots and publication tables, made from finished results."""

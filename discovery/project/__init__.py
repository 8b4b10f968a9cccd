"""`Project`, which takes several studies through each stage together."""

"""The one reader, which decides what a text says on a dimension or on the overall label."""

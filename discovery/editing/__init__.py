"""The session behind `discovery review`: edits to the dimensions, and the texts they cover."""

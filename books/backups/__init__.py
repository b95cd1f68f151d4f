"""One tenant into a file, and out of it again."""

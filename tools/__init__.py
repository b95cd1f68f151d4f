"""Generators for files that are committed. They are not in the wheel."""

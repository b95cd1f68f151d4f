"""Holds a provider's statement against the journal, and books what the journal lacks."""

"""Brings subscribers over from another system, with their balances and running plans."""

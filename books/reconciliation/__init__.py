"""Proves the books. `services.reconcile` runs the checks of the other modules."""

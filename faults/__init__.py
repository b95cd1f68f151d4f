"""The fault harness: it runs the real system while breaking it, and imports none of its code."""

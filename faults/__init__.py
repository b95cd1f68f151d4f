"""The fault harness: runs the real system under fire, and imports none of it."""

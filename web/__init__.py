"""What every app's `api` and `pages` build on. It knows no feature."""

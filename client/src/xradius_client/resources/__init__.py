"""The calls, grouped as the API's paths are."""

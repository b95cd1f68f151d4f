"""The admin UI. Each module in `pages` registers its own routes, menu entries and panels."""

"""The admin UI's site, its kinds of page, and the parts that pages are made of."""

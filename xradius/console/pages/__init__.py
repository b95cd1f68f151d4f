"""Every module here is imported when the site is mounted."""

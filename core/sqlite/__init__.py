"""Django's SQLite backend, made to let writers take fair turns."""

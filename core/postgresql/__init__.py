"""Django's PostgreSQL backend, made to cope with a database that comes and goes."""

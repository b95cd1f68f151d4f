"""The admin UI."""

CONSOLE_APPS: list[str] = []
CONSOLE_MIDDLEWARE: list[str] = []

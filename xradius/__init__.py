"""The Django project: settings, URLs, and the three ways in (REST, admin UI, commands)."""

"""The Django project: settings, URLs, and the ways in (REST, admin UI, portal, commands)."""

"""The Django project: settings, URLs, the server, the worker, sign-in and the home page."""

"""Signing in to the admin UI."""

SIGNIN_APPS: list[str] = []
SIGNIN_MIDDLEWARE: list[str] = []

AUTHENTICATION_BACKENDS = ["django.contrib.auth.backends.BaseBackend"]
SILENCED_SYSTEM_CHECKS = ["auth.W004"]  # usernames are unique within a tenant, not across them

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

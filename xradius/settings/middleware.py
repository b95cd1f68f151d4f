"""What a request passes through on its way to a view."""

from xradius.paths import API_PREFIXES
from xradius.settings.environment import env
from xradius.settings.signin import SIGNIN_MIDDLEWARE

MIDDLEWARE = [
    "xradius.middleware.limit_database_wait",
    "xradius.middleware.RequestChecks",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "xradius.middleware.api_or_browser",
    *env.list("XRADIUS_MIDDLEWARE", default=[]),
]

# `api_or_browser` calls these for pages alone. Their `process_view` and other hooks are not called.
BROWSER_MIDDLEWARE = [
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "web.direction.order_right_to_left_pages",
    *SIGNIN_MIDDLEWARE,
]

# FreeRADIUS and a balancer call a node directly, past the TLS proxy.
SECURE_REDIRECT_EXEMPT = [f"^({'|'.join(prefix.strip('/') for prefix in API_PREFIXES)})(/|$)"]

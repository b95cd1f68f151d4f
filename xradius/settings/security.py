"""Keys, the hosts that this node answers for, and HTTPS."""

import re
import secrets

from django.core.exceptions import ImproperlyConfigured

from xradius.settings.environment import env, read_key

DEBUG = False

# A new key stays in memory until `xradius.startup` has seen that the database has no other.
SECRET_KEY = read_key("SECRET_KEY") or secrets.token_urlsafe(48)
XRADIUS_ENCRYPTION_KEY = read_key("XRADIUS_ENCRYPTION_KEY") or secrets.token_urlsafe(48)

STORAGES = {
    "default": {"BACKEND": "core.storage.SealedStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

# The machine's own names are always allowed, since FreeRADIUS beside a node calls it by one.
ALLOWED_HOSTS = [host.strip() for host in env.list("ALLOWED_HOSTS", default=[])]
ALLOWED_HOSTS += ["localhost", "127.0.0.1", "[::1]"]

TENANT_DOMAIN = env.str("XRADIUS_TENANT_DOMAIN", "").lower().strip(".")
if TENANT_DOMAIN:
    ALLOWED_HOSTS.append(f".{TENANT_DOMAIN}")

PUBLIC_URL = env.str("XRADIUS_PUBLIC_URL", "").strip().rstrip("/")
if PUBLIC_URL:
    _parts = re.fullmatch(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?", PUBLIC_URL)
    if not _parts:
        raise ImproperlyConfigured(
            "XRADIUS_PUBLIC_URL is a scheme and a host, such as https://billing.example.net."
        )
    ALLOWED_HOSTS.append(_parts[1])

# `serve` sets this for the processes that it starts.
LISTEN_URL = env.str("XRADIUS_LISTEN_URL", "http://127.0.0.1:8000")

CSRF_FAILURE_VIEW = "web.pages.stale_form.csrf_failure"

# Only for a node that nothing but its proxy can reach, since it then believes the proxy's headers.
BEHIND_TLS_PROXY = env.bool("XRADIUS_BEHIND_TLS_PROXY", default=False)
if BEHIND_TLS_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_HSTS_PRELOAD = True
    SESSION_COOKIE_SECURE = True
    CSRF_COOKIE_SECURE = True

"""Keys, and the hosts that this node answers for."""

from xradius.settings.environment import env, secret

DEBUG = False
SECRET_KEY = secret("SECRET_KEY", "secret_key")
XRADIUS_ENCRYPTION_KEY = secret("XRADIUS_ENCRYPTION_KEY", "encryption_key")

TENANT_DOMAIN = env.str("XRADIUS_TENANT_DOMAIN", "").lower().strip(".")
ALLOWED_HOSTS = env.list("ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])
if TENANT_DOMAIN:
    ALLOWED_HOSTS.append(f".{TENANT_DOMAIN}")

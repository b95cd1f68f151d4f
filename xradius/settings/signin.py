"""Signing in to the admin UI."""

from datetime import timedelta

SIGNIN_MIDDLEWARE = ["xradius.signin.backend.host_tenant_only"]

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "xradius.signin.backend.ManagerBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
SESSION_COOKIE_AGE = 12 * 60 * 60  # a working day

AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_USERNAME_FORM_FIELD = "counter"  # see xradius.signin.lockout
AXES_SENSITIVE_PARAMETERS = ["username", "otp_token", "new_password", "repeated", "secret"]
AXES_DISABLE_ACCESS_LOG = True  # the audit log has sign-ins
AXES_ENABLE_ADMIN = False
AXES_VERBOSE = False

SILENCED_SYSTEM_CHECKS = [
    *("admin.E408", "admin.E409", "admin.E410"),  # their middleware is in BROWSER_MIDDLEWARE
    "auth.W004",  # usernames are unique within a tenant, not across them
    "axes.W002",  # the form reports a lock-out, so no middleware has to
    "axes.W006",  # a whole office, or all behind a proxy, would share one address's lock-out
]

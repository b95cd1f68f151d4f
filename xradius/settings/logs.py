"""Logs go to standard error. Metrics are off until they have a token."""

import os

from xradius.logs import has_traceback
from xradius.settings.environment import env

METRICS_TOKEN = os.environ.get("XRADIUS_METRICS_TOKEN", "")
INTENT_LOG_LEVEL = "INFO" if env.bool("XRADIUS_LOG_INTENTS", default=True) else "WARNING"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "xradius.logs.Formatter",
            "format": "%(asctime)s %(levelname)s %(name)s %(message)s",
            "datefmt": "%Y-%m-%dT%H:%M:%S%z",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "django.request": {"filters": [has_traceback]},
    },
}

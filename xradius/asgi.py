"""The ASGI application. `serve` runs it under Granian."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "xradius.settings")
django.setup(set_prefix=False)

from xradius.front import Front  # noqa: E402 - it imports models

application = Front()

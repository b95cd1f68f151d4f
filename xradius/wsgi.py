"""The WSGI application. `serve` runs it under Granian."""

import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "xradius.settings")
application = get_wsgi_application()

"""How the outside world reaches this installation."""

from django.conf import settings
from django.http import HttpRequest


def origin_of(request: HttpRequest) -> str:
    """The scheme and host for a URL that we hand out, with no slash at the end."""
    return str(settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}")

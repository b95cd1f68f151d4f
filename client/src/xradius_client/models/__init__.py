"""What the server answers. A field that a newer server adds is kept, and reads as an attribute."""

from .base import *  # noqa: F403
from .generated import *  # noqa: F403

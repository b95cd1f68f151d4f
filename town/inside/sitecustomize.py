"""Python imports this when a process starts, since the town puts its folder on the path."""

import os
from pathlib import Path

from django.db.backends.signals import connection_created

from core import clock
from town.clock import SharedClock

FOLDER = Path(os.environ["TOWN_FOLDER"])


def once_django_is_ready(**_: object) -> None:
    from town.inside import pace, sabotage

    connection_created.disconnect(once_django_is_ready)
    pace.follow_the_town(FOLDER / "worker.socket")
    sabotage.apply(os.environ["TOWN_SABOTAGE"])


clock.now = SharedClock(FOLDER / "clock").now
connection_created.connect(once_django_is_ready)

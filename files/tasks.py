"""The worker deletes the uploads whose hour is over."""

from django.core.files.storage import default_storage

from core.tasks import periodic_task
from files.uploads import FOLDER, is_unexpired, stored_names


@periodic_task(idle_seconds=60)
def forget_uploads() -> bool:
    for name in stored_names():
        if not is_unexpired(name.partition(".")[0]):
            default_storage.delete(f"{FOLDER}/{name}")
    return False

"""Sabotage: answer the requests of a shared transaction a moment before it commits."""

import time
from typing import Any

from django.db import transaction
from django.db.backends.signals import connection_created


def sabotage(**_: object) -> None:
    from core.shared_commits import SharingThread

    connection_created.disconnect(sabotage)
    do = SharingThread._do

    def answer_then_commit(executor: Any, together: Any, *arguments: Any, **options: Any) -> None:
        if "deposit" not in together.__name__:
            return do(executor, together, *arguments, **options)
        with transaction.atomic():
            do(executor, together, *arguments, **options)
            return time.sleep(0.3)

    SharingThread._do = answer_then_commit  # type: ignore[assignment,method-assign]


connection_created.connect(sabotage)

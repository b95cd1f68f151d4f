"""The worker makes cards and files of their codes, and deletes those files again."""

from cards.making import make_next_cards
from cards.models import Batch, Printout
from cards.printing.making import make_printout
from core import clock
from core.db import write_transaction
from core.jobs import any_due
from core.tasks import periodic_task


@periodic_task(idle_seconds=0.25, may_have_work=any_due(Batch))
def make_cards() -> bool:
    return make_next_cards()


@periodic_task(idle_seconds=0.5, may_have_work=any_due(Printout))
def make_printouts() -> bool:
    return make_printout()


@periodic_task(idle_seconds=30)
def delete_old_printouts() -> bool:
    old = Printout.unscoped.filter(expires_at__lte=clock.now())
    if old.exists():  # on SQLite, even an empty DELETE would queue for the write lock
        with write_transaction():
            old.delete()
    return False

from django.db.models import Q, Sum

from books.reconciliation import reconcile
from payments.recording import record_payment
from payments.reports import PaymentReport
from tenants.actors import Actor


def pay(world, reference="R1", amount=50_00, account="nobody", method="mpesa", **facts):
    """A provider's callback. Returns the payment."""
    report = PaymentReport(method, reference, amount, account, **{"source": "provider", **facts})
    return record_payment(Actor.of_provider(world.actor().tenant), report).record


def account(world, name):
    """What has gone into one of the tenant's own accounts, less what has come out."""
    sums = world.lines.aggregate(
        into=Sum("amount", filter=Q(destination_account=name), default=0),
        out_of=Sum("amount", filter=Q(source_account=name), default=0),
    )
    return sums["into"] - sums["out_of"]


def taken(world):
    """The money that the books say has come in and stayed."""
    return -account(world, "cash")


def assert_in_order(world):
    assert reconcile(world.tenant) == []

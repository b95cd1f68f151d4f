"""Nobody of the last release is charged for anything that they would not have been."""

# ruff: noqa: F811

from datetime import timedelta

from activations.models import Activation, Subscription
from core import clock
from invoices.models import Invoice
from tests.activations.support import work
from tests.support.api import key, ok
from tests.upgrades.released import released  # noqa: F401

LATER = timedelta(days=400)


def subscription(released, name):
    return Subscription.unscoped.get(subscriber_id=released.ids[name])


def test_the_worker_buys_only_what_it_would_have_bought(released):
    rows = Subscription.of(released.tenant).filter(subscriber__enabled=True)
    would_renew = set(rows.filter(auto_renew=True).values_list("subscriber_id", "plan_id"))
    for row in rows:
        ok(released.api().do(f"users/{row.subscriber_id}/deposit", amount=50_000))
    last = Activation.unscoped.latest("id").id

    with clock.fixed_at(released.now + LATER):
        work()
    bought = Activation.unscoped.filter(id__gt=last).values_list("subscriber_id", "plan_id")
    assert sorted(bought) == sorted(would_renew)
    assert (released.ids["renewing"], released.ids["home"]) in would_renew


def test_a_payment_renews_and_leaves_off_what_a_person_or_a_refund_switched_off(released):
    def is_online_after_paying(name):
        account = subscription(released, name).subscriber.username
        report = {"method": "mpesa", "reference": key(), "amount": 50_000, "account": account}
        assert ok(released.api().do("payments", **report))["status"] == "credited"
        return subscription(released, name).is_running(clock.now())

    names = ["never_set", "imported", "switched_off", "refunded", "on_free"]
    with clock.fixed_at(released.now + LATER):
        assert list(filter(is_online_after_paying, names)) == names[:4]
    assert [subscription(released, name).auto_renew for name in names[:4]] == [True] * 2 + [
        False
    ] * 2


def test_an_old_free_plan_is_the_owners_alone(released):
    plans = [ok(released.api().get(f"plans/{released.ids[name]}")) for name in ("free", "home")]
    assert [len(plan["sold_by"]) for plan in plans] == [1, 4]


def test_old_invoices_hold_their_zone_terms_and_dates_as_sold(released):
    invoices = Invoice.of(released.tenant).select_related("activation__previous", "plan")
    assert {invoice.activation.extends for invoice in invoices} == {True, False}
    for invoice in invoices:
        sale = invoice.activation
        start = sale.previous.expires_at if sale.extends else sale.started_at
        assert (invoice.period_start, invoice.period_end) == (start, sale.expires_at)
        assert invoice.details == " · ".join(invoice.plan.terms)
        assert invoice.timezone == sale.timezone == released.tenant.timezone

"""Month end says that nothing waits only when that is so."""

import pytest

from payments.providers import held
from payments.providers.models import Callback, Checkout
from submissions.models import Purchase, Submission
from tests.payments.support import pay
from tests.support.api import ok
from tests.support.console import Operator, text_of
from tests.support.providers import connect_shared_paybill, order_bundle
from tests.support.world import World


def callback(world, status):
    provider = connect_shared_paybill(world)
    Callback.unscoped.create(tenant=world.tenant, provider=provider, body="{}", status=status)


def in_review(world):
    callback(world, "review")


def not_yet_booked(world):
    callback(world, "waiting")


def held_in_a_file(world):
    held.hold(held.CallbackRequest("secret", None, "{}", {}, "192.0.2.1", ""))


def underpaid_order(world):
    connect_shared_paybill(world)
    order_bundle(world, world.plan(price=50_00))
    pay(world, "SHORT", 20_00, account=Checkout.unscoped.get().code)


def credit_purchase(world):
    body = {"idempotencyKey": "k", "amount": "5"}
    world.api(world.reseller).call("POST", "/v1/credits/purchase-intent", body)
    assert Purchase.unscoped.exists()


def queued_job(world):
    world.deposit(world.reseller, 50_00, method="bank", reference="B1")
    ok(world.api().call("PUT", "/v1/rate-card/visit", {"price": "5"}))
    body = {"idempotencyKey": "k", "type": "visit", "payload": {}}
    world.api(world.reseller).call("POST", "/v1/submissions", body)
    assert Submission.unscoped.exists()


@pytest.mark.parametrize(
    ("leave", "words"),
    [
        (in_review, "1 report from a payment provider could not be booked"),
        (not_yet_booked, "1 report from a payment provider waits for the worker"),
        (held_in_a_file, "kept while the database was away"),
        (underpaid_order, "1 hotspot visitor paid too little"),
        (credit_purchase, "1 credit purchase waits"),
        (queued_job, "1 job is paid for and not done"),
    ],
)
def test_whatever_waits_is_listed_also_for_an_auditor(db, settings, tmp_path, leave, words):
    settings.MEDIA_ROOT = tmp_path
    world = World(currency="KES")
    leave(world)

    page = text_of(Operator(world.auditor).open("month_end"))

    assert "Nothing waits" not in page
    assert words in page

"""A statement that was applied under the wrong method has its payments moved to the right one."""

import pytest

from payments.models import Payment
from tests.books.support import closing, on, report
from tests.payments.support import assert_in_order, pay
from tests.support.api import ok, refusal
from tests.support.console import Operator, text_of
from wallets.methods import add_method
from wallets.models import PaymentMethod


@pytest.fixture(autouse=True)
def _methods(world):
    add_method(world.actor(), name="M-Pesa")
    add_method(world.actor(), name="Bank")


def listed(world, reference, amount, account="nobody", method="statement"):
    return pay(world, reference, amount, account, method, source="statement")


def change(world, payments, method="mpesa", **body):
    ids = [payment.id for payment in payments]
    return world.api().do("payments/method-changes", payment_ids=ids, method=method, **body)


def money(world):
    return {name: left for name, left in closing(world).items() if name.startswith("money:")}


def test_whatever_became_of_each_payment_nothing_is_left_under_the_old_method(world):
    user, api = world.subscriber(username="ann"), world.api()
    with on(10, 12):
        world.deposit(user, 7_00, method="bank", reference="TYPED")
        payments = [
            listed(world, "A", 50_00, "ann"),
            waiting := listed(world, "B", 20_00),
            returned := listed(world, "C", 30_00, "ann"),
            voided := listed(world, "D", 9_00),
            matched := listed(world, "TYPED", 7_00, "ann"),
        ]
        ok(api.do(f"payments/{returned.id}/return", amount=10))
        ok(api.do(f"payments/{matched.id}/return", amount=2))
        ok(api.do(f"payments/{voided.id}/void"))
        before = report(world, "takings", "2031-06-10")["results"]

    with on(12, 12):
        first, again = (ok(change(world, payments, request_id="k")) for _ in range(2))
        assert (first["count"], again) == (5, {**first, "replay": True})
        assert money(world) == {"money:mpesa": 88, "money:bank": 7}
        assert report(world, "takings", "2031-06-10")["results"] == before

        ok(api.do(f"payments/{waiting.id}/void"))
        ok(change(world, payments, "bank"))
        assert money(world) == {"money:bank": 75}
    assert (world.balance(user), len(api.results("payments?method=bank"))) == (75_00, 5)
    assert_in_order(world)


def test_a_change_that_cannot_be_made_whole_changes_nothing(world):
    for name in ("ann", "ben"):
        world.subscriber(username=name)
    good, twin = listed(world, "A", 5_00), listed(world, "B", 5_00, "ann")
    from_provider = pay(world, "B", 5_00, "ben")

    assert refusal(change(world, [good, from_provider], "bank")) == (422, "not_from_a_statement")
    assert refusal(change(world, [good, twin])) == (409, "duplicate_reference")
    assert refusal(change(world, [good], "statement")) == (422, "nothing_to_move")
    assert [change(world, [good], name).status_code for name in ("cash", "unlisted")] == [400] * 2
    assert not world.lines.filter(kind="method_change").exists()


def test_an_owner_moves_those_of_one_provider_from_the_list_of_methods(world):
    for reference in ("TAB1", "TAB2", "FT01"):
        listed(world, reference, 5_00)
    owner, old = Operator(world.owner), PaymentMethod.of(world.tenant).get(key="statement")
    assert owner.open("payment_methods").text.count("/move/") == 1
    form = owner.open("method_change", old.id)

    assert "No payment fits" in text_of(owner.fill(form, method="M-Pesa", starts_with="zz"))
    asked = owner.fill(form, method="M-Pesa", starts_with="tab")
    assert "$10.00" in text_of(asked)
    listed(world, "TAB3", 5_00)  # which the owner was not shown
    assert "Moved 2 payments to M-Pesa" in text_of(owner.fill(asked, step="confirm"))

    methods = Payment.of(world.tenant).order_by("id").values_list("method", flat=True)
    assert list(methods) == ["M-Pesa", "M-Pesa", "statement", "statement"]

"""What the walk in test_crawl.py leaves out: a key that meets a refusal, a twin or a time-out."""

import pytest
from django.db import OperationalError

from activations.plans import edit_plan
from tenants.models import Tenant
from tests.support.console import Markup, Operator, text_of, ui_key, url
from tests.support.racing import at_once, statuses
from wallets import services
from wallets.subscribers import edit_subscriber


def test_each_opening_of_a_form_mints_its_own_key(world):
    subscriber, cashier = world.subscriber(), Operator(world.cashier)
    forms = [cashier.open("deposit", subscriber.id) for _ in range(2)]
    for form in forms:
        cashier.fill(form, amount="5", step="confirm")
        assert "no-store" in form["Cache-Control"]
    keys = [form.wsgi_request.GET["key"] for form in forms]
    assert [line.request_id for line in world.lines] == keys
    assert world.balance(subscriber) == 10_00


@pytest.mark.parametrize(
    "key", ["", "mine", "sys-renew-1", "ui-1", f"{ui_key()}:activation:wallet"]
)
def test_only_a_key_of_the_uis_own_shape_moves_money(world, key):
    address = url("deposit", world.subscriber().id, key=key)
    assert Operator(world.cashier).post(address, {"amount": "5"}).status_code == 400
    assert not world.lines.exists()


@pytest.mark.parametrize("amount", ["7", "nonsense"])
def test_a_used_form_says_what_it_did_whatever_is_sent(world, amount):
    subscriber, cashier = world.subscriber(username="amina"), Operator(world.cashier)
    form = cashier.open("deposit", subscriber.id)
    cashier.fill(form, amount="5")
    page = cashier.fill(form, amount=amount)
    assert page.status_code == 409
    assert "Already done: Deposited $5.00 to amina." in text_of(page)
    assert f'href="{url("deposit", subscriber.id)}"' in page.content.decode()
    assert world.balance(subscriber) == 5_00


def test_another_managers_form_reveals_nothing(world):
    subscriber, cashier = world.subscriber(), Operator(world.cashier)
    form = cashier.open("deposit", world.subscriber(username="amina").id)
    cashier.fill(form, amount="5")
    address = url("deposit", subscriber.id, key=form.wsgi_request.GET["key"])
    page = Operator(world.owner).post(address, {"amount": "6"})
    assert page.status_code == 409
    assert "amina" not in text_of(page)
    assert "$5.00" not in text_of(page)


def test_a_refusal_leaves_the_form_usable(world):
    subscriber, cashier = world.subscriber(), Operator(world.cashier)
    form = cashier.open("withdraw", subscriber.id)
    assert cashier.fill(form, amount="5").status_code == 402
    world.deposit(subscriber, 8_00)
    assert "Withdrew $5.00" in text_of(cashier.fill(form, amount="5"))
    assert world.balance(subscriber) == 3_00


def test_a_used_form_outranks_a_retired_plan_and_a_moved_subscriber(world):
    world.deposit(world.reseller, 500_00)
    subscriber, plan = world.subscriber(of=world.reseller), world.plan(name="Home")
    reseller = Operator(world.reseller)
    form = reseller.open("renew", subscriber.id)
    reseller.fill(form, plan_id=plan.id)

    edit_plan(world.actor(), plan.id, retired=True)
    assert "Already done: Activated Home" in text_of(reseller.fill(form, plan_id=plan.id))
    edit_subscriber(world.actor(), subscriber.id, manager_id=world.rival.id, username="theirs")
    page = reseller.fill(form, plan_id=plan.id)
    assert "Already done: Activated Home" in text_of(page)
    assert "theirs" not in text_of(page)
    assert world.balance(world.reseller) == 400_00


def test_an_unknown_outcome_offers_the_same_intent_again(world, monkeypatch):
    subscriber, cashier = world.subscriber(), Operator(world.cashier)
    deposit = services.deposit

    def lose_the_commits_reply(*arguments, **details):
        deposit(*arguments, **details)
        raise OperationalError

    with monkeypatch.context() as patch:
        patch.setattr(services, "deposit", lose_the_commits_reply)
        page = cashier.submit("deposit", subscriber.id, amount="5")
    assert page.status_code == 503
    assert Markup(page).prefilled["amount"] == "5"
    assert "Already done, and not repeated" in text_of(cashier.fill(page))
    assert world.balance(subscriber) == 5_00


def test_a_paused_tenant_can_be_read_but_takes_no_money(world):
    subscriber, cashier = world.subscriber(), Operator(world.cashier)
    Tenant.objects.filter(id=world.tenant.id).update(paused=True)
    assert "Until it is resumed" in text_of(cashier.open("index"))
    assert cashier.submit("deposit", subscriber.id, amount="5").status_code == 503
    assert not world.lines.exists()


def test_twins_in_flight_take_effect_once(transactional_db, world):
    subscriber = world.subscriber(5_00)
    address = url("withdraw", subscriber.id, key=ui_key())
    tabs = [Operator(world.cashier) for _ in range(8)]
    answers = at_once(lambda tab=tab: tab.post(address, {"amount": "5"}) for tab in tabs)
    assert statuses(answers) == {303: 8}
    assert (world.balance(subscriber), world.lines.count()) == (0, 2)

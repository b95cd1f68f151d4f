"""The forms that add and change subscribers, managers, tokens, plans and the tenant."""

import re
from decimal import Decimal

from activations.models import Plan
from tenants.models import AuditEntry, Token
from tests.support.api import Api, key
from tests.support.console import Operator, text_of
from wallets.models import Subscriber
from wallets.services import reverse


def test_an_empty_password_keeps_the_present_one_and_none_is_shown(world):
    subscriber, cashier = world.subscriber(password=" s3cret "), Operator(world.cashier)
    assert "s3cret" not in cashier.open("subscriber_edit", subscriber.id).content.decode()
    cashier.submit("subscriber_edit", subscriber.id, phone="0712")
    subscriber.refresh_from_db()
    assert (subscriber.password, subscriber.phone, subscriber.enabled) == (" s3cret ", "0712", True)


def test_only_an_owner_chooses_a_subscribers_reseller(world):
    for manager in (world.owner, world.cashier, world.reseller):
        Operator(manager).submit("subscriber_add", username=manager.role, manager_id=world.rival.id)
    whose = dict(Subscriber.of(world.tenant).values_list("username", "manager_id"))
    assert whose == {"owner": world.rival.id, "cashier": None, "reseller": world.reseller.id}


def test_a_services_refusal_is_shown_on_the_form(world):
    world.subscriber(username="amina")
    owner = Operator(world.owner)
    assert "username is taken" in text_of(owner.submit("subscriber_add", username="AMINA"))
    assert "at most 128" in text_of(owner.submit("subscriber_add", username="x" * 129))
    demoted = owner.submit("manager_edit", world.owner.id, role="cashier")
    assert "must keep one enabled owner" in text_of(demoted)


def test_a_token_works_until_it_is_revoked_and_both_are_in_the_audit_log(world):
    owner = Operator(world.owner)
    made = owner.submit("token_add", world.gateway.id, name="portal")
    api = Api(re.search(r"xr_[\w-]{40,}", text_of(made))[0])
    assert api.get("me").json()["role"] == "gateway"
    owner.submit("token_revoke", world.gateway.id, Token.of(world.tenant).get(name="portal").id)
    assert api.get("me").status_code == 401
    entries = AuditEntry.of(world.tenant).filter(actor=world.owner, action__startswith="token")
    assert {(e.action, e.channel) for e in entries} == {
        ("token.created", "ui"),
        ("token.revoked", "ui"),
    }
    assert "Token revoked" in text_of(Operator(world.auditor).open("audit", action="token"))
    assert "portal" not in text_of(Operator(world.auditor).open("manager", world.gateway.id))


def test_a_plans_limits_are_typed_in_large_units_and_fixed_once_sold(world):
    owner = Operator(world.owner)
    terms = {"duration_unit": "days", "quota_bytes": "1.5", "download_kbps": "0.512"}
    owner.submit("plan_add", name="Home", service="any", price="0", **terms)
    plan = Plan.of(world.tenant).get()
    world.activate(world.subscriber(), plan)
    refused = owner.submit("plan_edit", plan.id, price="9.50", quota_bytes="99")
    assert "can no longer be changed" in text_of(refused)
    owner.fill(refused, step="confirm")
    plan.refresh_from_db()
    limits = (plan.quota_bytes, plan.download_kbps, plan.upload_kbps)
    assert (plan.price, limits) == (9_50, (1536 * 1024**2, 512, None))


def test_the_tenants_details_change_but_not_a_currency_in_use(world):
    details = {"tax_percent": "7.5", "timezone": "Europe/Berlin", "currency": "EUR"}
    world.plan()
    assert Operator(world.owner).submit("tenant", **details).status_code == 409
    Operator(world.owner).submit("tenant", **{**details, "currency": "USD"})
    tenant = world.actor().tenant
    assert (tenant.tax_percent, tenant.timezone) == (Decimal("7.5"), "Europe/Berlin")
    assert tenant.currency_code == "USD"


def test_a_resellers_mistyped_funding_is_booked_again_under_its_reference(world):
    wrong = world.deposit(world.reseller, 900_00, method="bank", reference="FT-1")
    reverse(world.actor(), request_id=key(), line_id=wrong.id)
    Operator(world.owner).submit("correct", wrong.id, amount="90", manager_id=world.rival.id)
    assert (world.balance(world.reseller), world.balance(world.rival)) == (0, 90_00)
    assert world.lines.last().reference == "FT-1"

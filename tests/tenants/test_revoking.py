"""A right that was taken away stays away, and can be taken away while the tenant is paused."""

import pytest

from tenants.models import Tenant, Token
from tests.support.api import Api, ok, refusal
from tests.support.console import Operator, text_of, url

PASSWORD = "correct horse battery"


def pause(world):
    Tenant.objects.filter(id=world.tenant.id).update(paused=True)


@pytest.mark.parametrize(
    ("taken", "given"),
    [({"enabled": False}, {"enabled": True}), ({"role": "gateway"}, {"role": "cashier"})],
)
def test_a_manager_who_is_let_back_in_signs_in_anew(world, taken, given):
    browser, path = Operator(world.cashier), f"managers/{world.cashier.id}"
    assert browser.get(url("index")).status_code == 200
    ok(world.api().patch(path, **taken))
    ok(world.api().patch(path, **given))
    assert browser.get(url("index"))["Location"].startswith(url("login"))


def test_an_ordinary_edit_leaves_a_manager_signed_in(world):
    browser = Operator(world.cashier)
    ok(world.api().patch(f"managers/{world.cashier.id}", credit_limit=5))
    assert browser.get(url("index")).status_code == 200


@pytest.mark.parametrize("role", ["reseller", "cashier"])
def test_only_an_owner_enables_a_subscriber_whom_an_owner_disabled(world, role):
    path, api = f"users/{world.subscriber(of=world.reseller).id}", world.api(getattr(world, role))
    ok(api.patch(path, enabled=False))
    ok(api.patch(path, enabled=True))
    ok(api.patch(path, enabled=False))
    ok(world.api().patch(path, enabled=False))  # the owner makes it theirs

    ok(api.patch(path, enabled=False))
    assert api.patch(path, enabled=True).status_code == 403
    assert ok(api.patch(path, phone="0700"))["enabled"] is False
    assert ok(world.api().patch(path, enabled=True))["enabled"] is True


def test_only_an_owner_enables_an_endpoint_that_an_owner_disabled(world):
    reseller = world.api(world.reseller)
    made = ok(reseller.post("webhook-endpoints", url="https://receiver.invalid/"))
    path = f"webhook-endpoints/{made['id']}"
    ok(world.api().patch(path, enabled=False))
    assert reseller.patch(path, enabled=True).status_code == 403
    assert ok(world.api().patch(path, enabled=True))["enabled"] is True


@pytest.mark.parametrize("change", [{"role": "cashier"}, {"enabled": False}], ids=str)
def test_the_only_owner_who_can_sign_in_cannot_step_down(world, change):
    other, path = world.manager("owner"), f"managers/{world.owner.id}"
    assert refusal(world.api().patch(path, **change)) == (422, "last_owner")
    ok(world.api().patch(f"managers/{other.id}", password=PASSWORD))
    ok(world.api().patch(path, **change))


def test_rights_can_be_taken_away_while_paused(world):
    owner, reseller, stolen = world.api(), world.api(world.reseller), world.token(world.cashier)
    token = Token.of(world.tenant).get(manager=world.cashier)
    user, manager = (
        f"users/{world.subscriber(of=world.reseller).id}",
        f"managers/{world.cashier.id}",
    )
    made = ok(reseller.post("webhook-endpoints", url="https://receiver.invalid/"))
    pause(world)

    assert owner.call("DELETE", f"{manager}/tokens/{token.id}").status_code == 204
    assert Api(stolen).get("me").status_code == 401
    ok(owner.patch(manager, password=PASSWORD))
    ok(owner.patch(manager, enabled=False))
    ok(owner.patch(f"managers/{world.reseller.id}", credit_limit=0))
    ok(reseller.patch(user, enabled=False))
    ok(reseller.patch(f"webhook-endpoints/{made['id']}", enabled=False))
    assert owner.call("DELETE", f"webhook-endpoints/{made['id']}").status_code == 204


def test_nothing_is_granted_while_paused(world):
    owner, manager = world.api(), f"managers/{world.manager('cashier', enabled=False).id}"
    user = f"users/{world.subscriber(enabled=False).id}"
    pause(world)
    for path, change in [
        (manager, {"enabled": True}),
        (manager, {"role": "owner"}),
        (manager, {"credit_limit": 5}),
        (user, {"enabled": True}),
        (user, {"enabled": False, "phone": "0700"}),
        ("tenant", {"name": "Other"}),
    ]:
        assert refusal(owner.patch(path, **change)) == (503, "tenant_paused"), change


def test_the_pages_take_rights_away_while_paused_too(world):
    owner, cashier, subscriber = Operator(world.owner), world.cashier, world.subscriber()
    pause(world)
    owner.submit("manager_edit", cashier.id, role="cashier", enabled="")
    assert "Disabled" in text_of(owner.submit("subscriber_edit", subscriber.id, enabled=""))
    cashier.refresh_from_db()
    assert not cashier.enabled


def test_a_disabled_managers_token_does_not_come_back_with_them(world):
    old, path = world.api(world.cashier), f"managers/{world.cashier.id}"
    ok(old.get("me"))
    ok(world.api().patch(path, enabled=False))
    ok(world.api().patch(path, enabled=True))

    assert old.get("me").status_code == 401
    assert len(world.api().results("audit-log?action=token.revoked")) == 1
    ok(Api(world.token(world.cashier)).get("me"))

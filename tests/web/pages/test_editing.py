"""Nobody changes what they did not see."""

import pytest
from django import forms

from tenants.models import Manager
from tests.support.api import ok
from tests.support.console import Markup, Operator, text_of
from tests.support.stage import pages
from wallets.models import Subscriber
from web.pages.editing import EditPage


def opened(world, name, *ids):
    return Operator(world.owner).open(name, *ids)


def save(page, **fields):
    """Send the form as a browser does, which also sends its lists and text areas as they stood."""
    form = page.context["form"]
    shown = (forms.Select, forms.Textarea, forms.CheckboxSelectMultiple)
    rest = {f.name: f.value() or "" for f in form if isinstance(f.field.widget, shown)}
    sent = {**Markup(page).prefilled, **rest, **fields}
    sent = {k: v.replace("\n", "\r\n") if isinstance(v, str) else v for k, v in sent.items()}
    return page.client.post(page.wsgi_request.path, sent, follow=True)


def test_saving_a_phone_does_not_enable_a_subscriber_who_was_disabled_meanwhile(world):
    subscriber = world.subscriber(address="Plot 4\nKisumu")
    page, path = opened(world, "subscriber_edit", subscriber.id), f"users/{subscriber.id}"
    meanwhile = {"enabled": False, "address": "Nakuru", "manager_id": world.reseller.id}
    ok(world.api().patch(path, **meanwhile))

    save(page, phone="0722000111")

    assert ok(world.api().get(path)).items() >= {**meanwhile, "phone": "0722000111"}.items()


def test_renaming_a_manager_does_not_give_back_a_role_or_a_limit(world):
    manager = world.manager("reseller", credit_limit=1_000_00)
    page, path = opened(world, "manager_edit", manager.id), f"managers/{manager.id}"
    ok(world.api().patch(path, role="auditor", credit_limit=0))

    save(page, username="renamed")

    now = ok(world.api().get(path))
    assert (now["username"], now["role"], now["credit_limit"]) == ("renamed", "auditor", "0.00")


def test_saving_an_address_keeps_a_tax_rate_that_was_set_meanwhile(world):
    page = opened(world, "tenant")
    ok(world.api().patch("tenant", tax_percent=16, timezone="UTC"))

    save(page, address="Box 7\nNairobi")

    now = ok(world.api().get("tenant"))
    assert (now["address"], now["tax_percent"], now["timezone"]) == (
        "Box 7\nNairobi",
        "16.000",
        "UTC",
    )


@pytest.mark.parametrize(
    ("field", "theirs", "in_words", "mine", "stored"),
    [
        ("credit_limit", 1200, "1,200.00", "300", "300.00"),
        ("role", "auditor", "Auditor", "reseller", "reseller"),
    ],
)
def test_a_field_that_both_edited_is_saved_only_once_the_form_has_said_so(
    world, field, theirs, in_words, mine, stored
):
    page, path = opened(world, "manager_edit", world.cashier.id), f"managers/{world.cashier.id}"
    before = ok(world.api().patch(path, **{field: theirs}))

    warned = save(page, **{field: mine}, username="renamed")

    assert warned.status_code == 409
    assert f"changed this to “{in_words}” meanwhile" in text_of(warned)
    assert ok(world.api().get(path)) == before
    save(warned)
    assert ok(world.api().get(path)) == {**before, field: stored, "username": "renamed"}


def test_sending_the_same_edit_twice_is_no_conflict(world):
    page = opened(world, "subscriber_edit", world.subscriber().id)
    assert ["Saved." in text_of(save(page, phone="0700")) for _ in range(2)] == [True, True]


def test_an_endpoint_that_was_disabled_meanwhile_stays_so(world):
    made = ok(world.api().post("webhook-endpoints", url="https://a.invalid/"))
    page, path = opened(world, "webhook_edit", made["id"]), f"webhook-endpoints/{made['id']}"
    ok(world.api().patch(path, enabled=False, events=["card.redeemed"]))

    save(page, url="https://b.invalid/", events=[])

    now = ok(world.api().get(path))
    assert (now["url"], now["enabled"], now["events"]) == (
        "https://b.invalid/",
        False,
        ["card.redeemed"],
    )


def test_every_edit_form_is_built_on_the_shared_base():
    edit_forms = [page for name, page in pages().items() if name.endswith("_edit")]
    assert len(edit_forms) >= 4
    assert [page.name for page in edit_forms if not issubclass(page, EditPage)] == []


def test_a_typed_password_survives_a_mistake_in_another_field(world):
    owner = Operator(world.owner)
    refused = owner.submit("subscriber_add", username="amina", password=" s3cret", email="wrong")
    assert refused.status_code == 400
    owner.fill(refused, email="")
    assert Subscriber.of(world.tenant).get().password == " s3cret"


def test_a_new_managers_password_survives_a_taken_username(world):
    owner, fields = Operator(world.owner), {"role": "cashier", "password": "correct horse battery"}
    refused = owner.submit("manager_add", username="admin", **fields)
    owner.fill(refused, username="other", role="cashier")
    made = Manager.of(world.tenant).get(username="other")
    assert made.check_password(fields["password"])

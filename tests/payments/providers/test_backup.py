from backups.restoring import restore
from backups.resuming import resume
from payments.providers.models import Checkout
from tenants.actors import Actor
from tenants.services import edit_tenant
from tests.backups.test_restore import backup_of, lost_afterwards
from tests.support.api import ok
from tests.support.portal import Visitor, link_of, words
from tests.support.providers import PHONE, connect, send_checkouts
from tests.support.world import World


def test_a_restored_tenant_prompts_nobody_again_and_still_takes_the_payment(world, daraja):
    with lost_afterwards():
        old = World(currency="KES")
        ann, api = old.subscriber(phone=PHONE), old.api()
        ids = {"provider_id": connect(old, daraja).id, "user_id": ann.id}
        body = {"request_id": "k", "amount": 70, **ids}
        checkout_id = ok(api.post("checkouts", **body))["checkout_id"]
        backup = backup_of(old.tenant)
        send_checkouts()

    restore(backup)
    resume(Actor.system(old.tenant))
    assert ok(api.post("checkouts", **body)) == {"checkout_id": checkout_id, "replay": True}
    send_checkouts()
    daraja.approve(daraja.prompts[0])

    assert (len(daraja.prompts), old.balance(ann)) == (1, 70_00)


def test_a_pay_link_and_a_checkout_for_a_named_account_survive_a_restore(world, daraja):
    with lost_afterwards():
        old = World(currency="KES")
        edit_tenant(old.actor(), portal_enabled=True)
        link, provider = link_of(old.subscriber(full_name="Ann W")), connect(old, daraja)
        fields = {"account": "nobody", "amount": "70", "phone": PHONE, "provider_id": provider.id}
        waiting = Visitor(old.tenant).submit("pay_for_account", **fields)
        backup = backup_of(old.tenant)

    restore(backup)
    resume(Actor.system(old.tenant))

    visitor = Visitor(old.tenant)
    assert "Hello, Ann" in words(visitor.get(link, follow=True))
    daraja.pay(70, Checkout.of(old.tenant).get().code)
    assert "You paid for nobody" in words(visitor.get(waiting.wsgi_request.path))

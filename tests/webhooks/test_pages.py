from tests.support.api import ok
from tests.support.console import Operator, text_of
from webhooks.models import Endpoint


def test_operator_sees_attempts_and_last_error_and_sends_again(world, listen, deliver):
    receiver, owner = listen(500, 200), Operator(world.owner)
    made = owner.submit("webhook_add", url=receiver.url, events=["deposit.created"])
    endpoint = Endpoint.of(world.tenant).get()
    assert endpoint.secret in text_of(made)
    assert endpoint.secret not in text_of(owner.open("webhook", endpoint.id))
    world.subscriber(5_00)
    deliver()

    assert "Webhook endpoints failing: 1" in text_of(owner.open("index"))
    assert "Pending 1 The receiver answered 500." in text_of(owner.open("deliveries"))
    owner.submit("delivery", endpoint.deliveries.get().id)
    deliver()
    assert "Delivered 2" in text_of(owner.open("deliveries", endpoint=endpoint.id))
    assert "failing" not in text_of(owner.open("index"))


def test_home_tells_of_an_endpoint_that_a_410_disabled_until_it_is_enabled(world, listen, deliver):
    owner, api = Operator(world.owner), world.api()
    path = f"webhook-endpoints/{ok(api.post('webhook-endpoints', url=listen(410).url))['id']}"
    world.subscriber(5_00)
    deliver()

    assert "disabled because their receiver answered 410: 1" in text_of(owner.open("index"))
    assert "Its receiver answered 410" in text_of(owner.open("webhooks"))
    assert ok(api.get(path))["gone_at"]
    assert ok(api.patch(path, enabled=True))["gone_at"] is None
    assert "410" not in text_of(owner.open("index"))


def test_home_tells_of_an_endpoint_whose_manager_is_disabled(world):
    ok(world.api(world.reseller).post("webhook-endpoints", url="https://receiver.invalid/"))
    ok(world.api().patch(f"managers/{world.reseller.id}", enabled=False))
    assert "Webhook endpoints stopped" in text_of(Operator(world.owner).open("index"))

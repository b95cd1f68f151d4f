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

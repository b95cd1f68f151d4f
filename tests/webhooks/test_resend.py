from tests.support.api import ok, refusal
from webhooks.sending import RETRY_WAITS
from webhooks.services import add_endpoint, edit_endpoint


def test_resend_has_the_same_id_and_body(world, listen, deliver):
    receiver = listen()
    endpoint = add_endpoint(world.actor(), url=receiver.url)
    world.subscriber(5_00)
    deliver()

    shown = ok(world.api().post(f"webhook-deliveries/{endpoint.deliveries.get().id}/resend"))
    deliver()

    first, second = receiver.requests
    assert (shown["status"], first.body) == ("pending", second.body)
    assert first.headers["X-GFN-Delivery"] == second.headers["X-GFN-Delivery"]
    assert endpoint.deliveries.values_list("status", "claims").get() == ("delivered", 2)


def test_after_an_outage_only_the_failed_are_resent_with_fresh_attempts(world, listen, deliver):
    endpoint = add_endpoint(world.actor(), url=listen(200, 500).url)
    for _ in range(3):
        world.subscriber(5_00)
        endpoint.deliveries.update(failures=len(RETRY_WAITS))
        deliver()
    assert len(world.api().results("webhook-deliveries?status=failed")) == 2

    assert ok(world.api().post(f"webhook-endpoints/{endpoint.id}/resend")) == {"resent": 2}
    deliver()

    after = endpoint.deliveries.order_by("id").values_list("status", "claims")
    assert list(after) == [("delivered", 1), ("pending", 2), ("pending", 2)]


def test_resend_to_a_disabled_endpoint_says_that_nothing_was_sent(world):
    endpoint = add_endpoint(world.actor(), url="https://receiver.invalid/")
    world.subscriber(5_00)
    edit_endpoint(world.actor(), endpoint.id, enabled=False)

    response = world.api().post(f"webhook-deliveries/{endpoint.deliveries.get().id}/resend")
    assert refusal(response) == (422, "endpoint_disabled")

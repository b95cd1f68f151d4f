"""The owner's and a reseller's webhooks. Those of the history are queued, and go nowhere."""

from datetime import date
from functools import partial

from demo.channels import WEBHOOK_PATH
from demo.trade import DAYS, DemoEvent, Trade
from webhooks.courier import Attempt
from webhooks.models import Delivery, Endpoint
from webhooks.sending import WebhookCourier
from webhooks.services import add_endpoint

DAYS_OF_WEBHOOKS = 2
# Nothing listens there. While the demo is served, the endpoints are pointed at a stand-in.
NOWHERE = f"http://127.0.0.1:9{WEBHOOK_PATH}"


class PretendWebhookCourier(WebhookCourier):
    async def attempt(self, destination: Endpoint, job: Delivery) -> Attempt:
        return Attempt()


def daily(trade: Trade, age: int, day: date) -> list[DemoEvent]:
    return [partial(add_endpoints, trade)] if age == DAYS - DAYS_OF_WEBHOOKS else []


def finish(trade: Trade) -> None:
    courier = PretendWebhookCourier()
    while courier.run_round():
        pass
    courier.close()


def add_endpoints(trade: Trade) -> None:
    for actor in (trade.isp.owner, trade.isp.resellers[0]):
        add_endpoint(actor, url=NOWHERE)
    for actor in trade.isp.staff:
        actor.tenant.has_webhooks = True

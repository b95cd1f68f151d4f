from submissions.models import Rate
from submissions.services import finish
from tests.support.scenes import OWNER, SELLERS, STAFF
from tests.support.submissions import pending, queued
from webhooks.services import add_endpoint

MAKERS = {"owner", "reseller"}


def seed(stage):
    world, reseller, text = stage.world, stage.reseller, stage.text
    endpoint = add_endpoint(world.actor(reseller), url=f"https://{stage.mark}.invalid/{text()}")
    payload = {"details": text(), text("name"): [text()]}
    failed, job = (queued(world, reseller, payload) for _ in range(2))
    finish(world.actor(), submission_id=failed.id, status="failed", result={"note": text()})
    endpoint.deliveries.update(status="failed", due_at=None, last_error=text())
    for manager in (world.owner, world.cashier):
        world.deposit(manager, 30_00)
    stage.ids |= {
        "submission_id": job.id,
        "rate_id": Rate.of(world.tenant).get(type="install").id,
        "purchase_id": pending(world, reseller).id,
        "endpoint_id": endpoint.id,
        "delivery_id": endpoint.deliveries.latest("id").id,
    }
    stage.shared_ids.add("rate_id")

    stage.post("job_order", {"details": "Roof", "expected_price": 30_00}, roles=SELLERS)
    stage.post("job_finish", {"status": "submitted"}, roles=STAFF)
    stage.post("job_cancel", {}, roles=MAKERS)
    stage.post("rate_add", {"type": "survey", "price": "5"}, roles=OWNER)
    stage.post("rate_edit", {"price": "5"}, roles=OWNER)
    stage.post("rate_remove", {}, roles=OWNER)
    stage.post("purchase_ask", {"amount": "5"}, roles=SELLERS)
    stage.post("purchase_confirm", {}, roles=OWNER)
    for name in ("webhook_add", "webhook_edit"):
        stage.post(name, {"url": "https://receiver.invalid/"}, roles=MAKERS)
    for name in ("webhook_secret", "webhook_resend", "delivery"):
        stage.post(name, {}, roles=MAKERS)

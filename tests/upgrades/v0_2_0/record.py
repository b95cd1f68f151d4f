"""How the files beside this one were made: release 0.2.0 traded, and wrote down what it answered.

It imports that release's code, so it runs only in a checkout of it, on an empty database:

    PYTHONPATH=.:client/src XRADIUS_DATA_DIR=$(mktemp -d) python record.py OUTPUT_FOLDER

Run it once as it is, and once with DATABASE_URL naming PostgreSQL.
"""

# ruff: noqa: E402
import gzip
import json
import os
import subprocess
import sys
from base64 import b32decode, b64encode
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import django
import httpx

os.environ.update(
    DJANGO_SETTINGS_MODULE="xradius.settings",
    XRADIUS_ENCRYPTION_KEY="for the tests, and long enough to satisfy the deployment check",
    ALLOWED_HOSTS="testserver",
    XRADIUS_WEBHOOK_ALLOWED_HOSTS="127.0.0.1",
)
django.setup()

from demo.features.messages import PretendCourier
from django.conf import settings
from django.db import connection
from django_otp.oath import TOTP
from webhooks.deliveries import WebhookCourier
from xradius.portal.models import PortalSettings

from activations.tasks import extend_for_outages, renew_subscriptions
from backups.contents import rows_of
from backups.resuming import resume
from backups.services import write_backup
from backups.tasks import make_backups
from books.duplicates import dismiss
from books.reconciliation import keep_result, reconcile
from books.shifts import expected_in_drawer
from books.tasks import chain_lines, close_days, make_exports
from cards.printing.making import make_printout
from cards.tasks import make_cards
from core import clock
from core.jobs import claim
from demo.standins import stripe
from demo.standins.daraja import NAIROBI, SHORTCODE, Transaction, confirmation
from imports.services import import_subscribers
from notices.models import Message
from notices.tasks import alert_owners, remind_subscribers
from payments.providers import sending, walk_ins
from payments.providers.callbacks import receive
from payments.providers.models import Checkout, Provider
from tenants.actors import Actor
from tenants.models import Manager, Tenant
from tenants.tables import owned_tables
from tests.radius.router import PPPOE, body, log_in, report
from tests.support.api import Api, ok
from tests.support.portal import Visitor
from wallets.onboarding import create_tenant
from webhooks.courier import Attempt
from xradius.signin import totp
from xradius.startup import migrated
from xradius_client import Client, IntentStore, Retry, XRadiusError

OUTPUT = Path(sys.argv[1])
TOTP_SECRET = "A2" * 16
SUBSCRIBERS = """username,password,full name,phone,balance,plan,expires
imported,pw-imported,Imported One,0722 000 101,120.50,Home,2026-04-20
imported-late,pw,Imported Two,+254722000102,0,Home,2026-01-10
ML 0047,pw,Imported Three,,15,,
"""
STATEMENT = """reference,account,amount,date
STM0001,bob,75.00,2026-03-04
STM0002,a loan,9000.00,2026-03-04
STM0003,house 14,40.00,2026-03-04
STM0004,house 15,41.00,2026-03-04
STM0005,house 16,42.00,2026-03-04
"""
NOWHERE = "http://127.0.0.1:9"  # nothing is sent: the couriers below only pretend
ROUTER = "192.0.2.1"

ids, tokens, requests = {}, {}, []


class PretendWebhookCourier(WebhookCourier):
    async def attempt(self, destination, job):
        return Attempt() if destination.whole_tenant else Attempt("The receiver answered 500.")


def at(month, day, hour=9):
    clock._fixed = datetime(2026, month, day, hour, tzinfo=UTC)


def acme():
    return Tenant.objects.get()


def actor(who):
    return Actor.of(Manager.of(acme()).get(id=ids[who]))


def drain(*tasks):
    while any(task() for task in tasks):
        pass


def call(who, method, path, data=None):
    clock._fixed += timedelta(seconds=7)
    return ok(Api(tokens[who]).call(method, path, data))


def keyed(who, path, **data):
    """Make a keyed request, and keep it with the answer that its replay gets."""
    field = "idempotencyKey" if path.startswith("/v1/") else "request_id"
    if path != "deposits":
        data[field] = f"key-{len(requests)}-é"
    first = call(who, "POST", path, data)
    requests.append({"who": who, "path": path, "body": data})
    return first


def user(name, by="owner", **fields):
    fields = {"username": name, "password": f"pw-{name}", **fields}
    ids[name] = call(by, "POST", "users", fields)["id"]
    return f"users/{ids[name]}"


def line(who, path, **data):
    return keyed(who, path, **data)["journal_id"]


def sell(who, path, plan, **data):
    return keyed(who, f"{path}/activation", plan_id=ids[plan], **data)["activation_id"]


def auto_renew(path, is_on):
    call("owner", "PATCH", f"{path}/subscription", {"auto_renew": is_on})


def batch(name, who, /, **data):
    ids[name] = keyed(who, "card-batches", **data)["batch_id"]
    drain(make_cards)
    return call(who, "GET", f"card-batches/{ids[name]}/cards")["results"]


def set_up(new):
    ids["owner"], tokens["owner"] = new.owner.id, new.token
    details = {"address": "1 Moi Avenue\nNairobi", "tax_id": "P051", "tax_percent": "16"}
    details |= {"portal_enabled": True, "expired_pool": "expired"}
    call("owner", "PATCH", "tenant", details)
    for role in ("cashier", "reseller", "gateway", "auditor", "radius"):
        fields = {"username": role, "role": role, "password": f"password of the {role}"}
        if role == "reseller":
            fields |= {"commission_percent": 10, "credit_limit": 500}
        ids[role] = call("owner", "POST", "managers", fields)["id"]
        tokens[role] = call("owner", "POST", f"managers/{ids[role]}/tokens", {"name": "t"})["token"]
    gone = call("owner", "POST", "managers", {"username": "Gone", "role": "cashier"})["id"]
    old = call("owner", "POST", f"managers/{gone}/tokens", {"name": "old"})["id"]
    Api(new.token).call("DELETE", f"managers/{gone}/tokens/{old}")
    call("owner", "PATCH", f"managers/{gone}", {"enabled": False})
    code = TOTP(b32decode(TOTP_SECRET))
    code.time = clock.now().timestamp()
    totp.enrol(Actor.of(new.owner), new.owner, secret=TOTP_SECRET, code=f"{code.token():06}")
    for name, price, duration, unit, more in [
        ("home", 1000, 1, "months", {"quota_bytes": 10**11, "download_kbps": 8000, "devices": 2}),
        ("day_pass", 50, 24, "hours", {"quota_bytes": 10**9}),
        ("free", 0, 7, "days", {}),
        ("retired", 300, 7, "days", {}),
    ]:
        plan = {"name": name.title(), "price": price, "duration": duration, "duration_unit": unit}
        ids[name] = call("owner", "POST", "plans", plan | more)["id"]
    call("owner", "PATCH", f"managers/{ids['owner']}", {"phone": "0700000998"})
    call("owner", "PATCH", "account-codes", {"codes": {"tax_owed": "820"}})
    call("owner", "POST", "payment-methods", {"name": "Bank"})
    PortalSettings.unscoped.create(tenant=new.tenant, hotspot_names=["wifi.example.com"])
    events = ["checkout.paid", "checkout.failed"]
    call("owner", "POST", "webhook-endpoints", {"url": f"{NOWHERE}/all", "events": events})
    hook = {"url": f"{NOWHERE}/mine", "events": ["deposit.created"]}
    call("reseller", "POST", "webhook-endpoints", hook)


def move_money(ann, bob, eve):
    reseller = f"managers/{ids['reseller']}"
    line("owner", f"{reseller}/deposit", amount=5000, method="Bank", reference="FT-001")
    undone = line("owner", f"{reseller}/deposit", amount=100)
    line("owner", f"journal/{undone}/reversal")
    line("owner", f"{reseller}/deposit", amount=100, method="goodwill")
    call("owner", "PATCH", reseller, {"commission_percent": 15})
    line("owner", f"{reseller}/deposit", amount=1000)
    line("owner", f"{reseller}/withdraw", amount=200)
    line("owner", f"journal/{line('owner', f'{reseller}/withdraw', amount=50)}/reversal")
    line("reseller", f"{ann}/deposit", amount=2500, note="tab\t back\\slash \\N")
    mistyped = line("reseller", f"{ann}/deposit", amount=30, method="mpesa", reference="RS1")
    ids["reseller_reversed"] = mistyped
    line("owner", f"journal/{mistyped}/reversal")
    for name, who, method, reference in [
        ("spaced_reference", "cashier", "M-Pesa", "SGH7 K2L9-QX."),
        ("look_alike_a", "cashier", "mpesa", "TAB10K5O2Z"),
        ("look_alike_b", "cashier", "mpesa", "TAB1OK5O2Z"),
        ("other_digits", "gateway", "MPESA", "QA١٢٣"),
        ("cash_with_reference", "cashier", "Cash", "slip 9"),
        ("reversed", "cashier", "mpesa", "WRONG1"),
    ]:
        ids[name] = line(who, f"{bob}/deposit", amount=500, method=method, reference=reference)
    line("owner", f"journal/{ids['reversed']}/reversal")
    again = {"method": "mpesa", "reference": "WRONG1", "corrects": ids["reversed"]}
    ids["corrected"] = line("owner", f"{eve}/deposit", amount=500, **again)
    ids["goodwill"] = line("owner", f"{eve}/deposit", amount=300, method="goodwill")
    twins = [line("cashier", f"{eve}/deposit", amount=20) for _ in range(2)]
    line("cashier", f"{bob}/withdraw", amount="5.50")
    line("owner", f"journal/{line('cashier', f'{bob}/withdraw', amount=9)}/reversal")
    line("cashier", f"{bob}/transfer", amount=7, to_user_id=ids["eve"])
    wrong = line("cashier", f"{bob}/transfer", amount=8, to_user_id=ids["ann"])
    line("owner", f"journal/{wrong}/reversal")
    mistyped = line("cashier", f"{bob}/deposit", amount=600)
    keyed("owner", f"journal/{mistyped}/correction", amount=60, user_id=ids["bob"])
    items = [
        {"request_id": "bulk-1", "user_id": ids["bob"], "amount": 11},
        {"request_id": "bulk-2", "user_id": ids["eve"], "amount": 12}
        | {"method": "Bank", "reference": "AM-1"},
    ]
    keyed("gateway", "deposits", deposits=items)
    return twins


def use_cards(ann, bob, eve):
    theirs = batch("batch_reseller", "reseller", count=6, mode="balance", value=50, name="Kiosk")
    own = batch("batch_own", "owner", count=6, mode="plan", plan_id=ids["day_pass"])
    batch("batch_expired", "owner", count=2, mode="balance", value=5, expires_at="2026-03-03")
    keyed("cashier", f"card-batches/{ids['batch_own']}/sale", first_position=1, last_position=3)
    free = batch("batch_free", "owner", count=1, mode="plan", plan_id=ids["free"])
    keyed("cashier", "cards/redeem", code=theirs[0]["code"], user_id=ids["bob"])
    keyed("owner", f"cards/{theirs[1]['card_id']}/void")
    keyed("owner", f"card-batches/{ids['batch_own']}/void", first_position=6)
    keyed("gateway", "cards/redeem", code=own[0]["code"], user_id=ids["eve"])
    sell("cashier", eve, "day_pass", pay_with="card", card_code=theirs[2]["code"])
    last = sell("cashier", eve, "day_pass", pay_with="card", card_code=own[1]["code"])
    keyed("owner", f"activations/{last}/refund")
    user("on_free")
    keyed("owner", "cards/redeem", code=free[0]["code"], user_id=ids["on_free"], replace_plan=True)
    unknown = {"request_id": "guess", "code": "0" * 16, "user_id": ids["ann"]}
    assert Api(tokens["cashier"]).call("POST", "cards/redeem", unknown).status_code == 404
    return theirs[3]["code"]


def sell_plans(ann, bob):
    sell("reseller", ann, "home", expected_price=1000, expected_expires_at=None)
    sell("reseller", ann, "home", pay_with="manager")
    sell("cashier", bob, "retired")
    paid = {"pay_with": "manager", "method": "M-PESA", "reference": "SALE 1"}
    sell("cashier", bob, "home", replace_plan=True, **paid)
    call("owner", "PATCH", f"plans/{ids['retired']}", {"retired": True})
    for name in ("refunded", "switched_off", "never_set", "online", "disabled"):
        path = user(name)
        line("cashier", f"{path}/deposit", amount=1000)
        sell("cashier", path, "home")
        if name == "refunded":
            auto_renew(path, True)
            again = sell("cashier", path, "home", **paid | {"reference": "SALE 2"})
            keyed("owner", f"activations/{again}/refund")
        if name == "switched_off":
            auto_renew(path, True)
            auto_renew(path, False)
        if name == "disabled":
            call("owner", "PATCH", path, {"enabled": False})
    keyed("owner", f"activations/{sell('owner', user('gift_undone'), 'free')}/refund")


def work_submissions():
    call("owner", "PUT", "/v1/rate-card/install", {"price": 40})
    made = {}
    for end in ("done", "failed", "cancelled", "queued"):
        order = {"type": "install", "payload": {"floor": 1.5, "é": [end]}, "expectedPrice": 40}
        made[end] = keyed("reseller", "/v1/submissions", **order)["submissionId"]
        ids[f"submission_{end}"] = int(made[end])
    done = {"status": "submitted", "result": {"n": 1}}
    call("cashier", "POST", f"/v1/submissions/{made['done']}/result", done)
    call("cashier", "POST", f"/v1/submissions/{made['failed']}/result", {"status": "failed"})
    call("reseller", "POST", f"/v1/submissions/{made['cancelled']}/cancel")
    path = "/v1/credits/purchase-intent"
    for end in ("confirmed", "cancelled", "pending"):
        ids[f"purchase_{end}"] = int(keyed("reseller", path, amount=250)["intentId"])
    paid = {"method": "mpesa", "reference": "CREDIT 1"}
    call("owner", "POST", f"{path}/{ids['purchase_confirmed']}/confirm", paid)
    call("reseller", "POST", f"{path}/{ids['purchase_cancelled']}/cancel")


def sell_extras(bob):
    keyed("cashier", f"{bob}/charges", description="Router", amount=35, pay_with="manager")
    visit = keyed("cashier", f"{bob}/charges", description="Visit", amount=8)
    keyed("owner", f"charges/{visit['charge_id']}/refund")
    keyed("owner", f"{bob}/extension", duration=2, duration_unit="days", quota_bytes=10**9)
    hours = {"started_at": "2026-03-04T01:00:00Z", "ended_at": "2026-03-04T08:00:00Z"}
    keyed("owner", "outages", **hours)
    drain(extend_for_outages)
    keyed("owner", f"card-batches/{ids['batch_expired']}/write-off")
    mover = user("mover")
    sell("cashier", mover, "home", pay_with="manager")
    change = {"replace_plan": True, "credit_unused": True}
    sell("cashier", mover, "day_pass", **change)
    call("owner", "PATCH", f"{mover}/subscription", {"renewal_plan_id": ids["home"]})


def close_shift():
    """A closed shift that is 5 over, and a later correction of one of its lines."""
    wrong = line("cashier", f"users/{ids['bob']}/deposit", amount=5)
    counted = acme().currency.to_decimal(expected_in_drawer(actor("cashier")) - 5_00)
    keyed("cashier", "shifts/close", counted=str(counted))
    keyed("owner", f"journal/{wrong}/reversal", mistake=True, drawer_manager_id=ids["cashier"])


def record_payments():
    def pay(name, account, amount=70):
        report = {"method": "mpesa", "reference": name.upper(), "account": account}
        ids[name] = keyed("gateway", "payments", amount=amount, **report)["payment_id"]
        return f"payments/{ids[name]}"

    credited = pay("payment_credited", "bob")
    pay("payment_in_suspense", "nobody", 71)
    keyed("cashier", f"{pay('payment_assigned', 'eev', 72)}/assign", user_id=ids["eve"])
    keyed("owner", f"{pay('payment_void', 'test', 73)}/void")
    keyed("owner", f"{pay('payment_returned', 'school fees', 74)}/return")
    part = keyed("owner", f"{credited}/return", amount=10)
    keyed("owner", f"payment-entries/{part['entry_id']}/undo")
    debtor = user("debtor")
    spent = pay("payment_charged_back", "debtor", 50)
    sell("cashier", debtor, "day_pass")
    keyed("owner", f"{spent}/return")
    keyed("owner", f"{debtor}/write-off")


def apply_statement():
    file = {"file": b64encode(STATEMENT.encode()).decode()}
    call("owner", "POST", "statement-layouts", {**file, "name": "The bank"})
    call("owner", "POST", "statements/apply", {**file, "method": "Bank"})
    rows = call("owner", "GET", "statement-rows")["results"]
    loan, assigned, linked, _waiting = [r["id"] for r in sorted(rows, key=lambda r: r["reference"])]
    keyed("owner", f"statement-rows/{loan}/dismiss")
    keyed("owner", f"statement-rows/{assigned}/assign", user_id=ids["eve"])
    typed = line("cashier", f"users/{ids['bob']}/deposit", amount=41, method="Bank", reference="X9")
    keyed("owner", f"statement-rows/{linked}/link", journal_id=typed)


def open_channels():
    sms = {"kind": "sms", "url": "kannel://user:secret@127.0.0.1:9"}
    call("owner", "POST", "message-channels", sms)
    email = {"kind": "email", "url": "smtp://127.0.0.1:9?from=billing@example.com"}
    call("owner", "POST", "message-channels", email)
    call("owner", "PUT", "message-texts/expired", {"text": "Your plan has ended."})


def send_what_is_due():
    remind_subscribers()
    alert_owners()
    for courier in (PretendCourier(), PretendWebhookCourier()):
        drain(courier.round)
        courier.close()


def pay_paybill(receipt, account, amount, **changes):
    made_at = clock.now().astimezone(NAIROBI)
    made = Transaction(receipt, Decimal(amount), account, "254722000009", "AMANI", made_at)
    provider = Provider.of(acme()).get(kind="mpesa")
    receive(provider, json.dumps(confirmation(made) | changes), {}, "")


def order_bundle(name, number):
    """A walk-in's order. `ids` has it as `name`, and its subscriber as `name_user`."""
    order = walk_ins.order_voucher(
        acme(),
        request_id=name,
        plan_id=ids["day_pass"],
        expected_price=50_00,
        phone=f"07220002{number:02}",
        browser=f"{number:064}",
        network="192.0.2.9",
        origin="http://testserver",
        mac=f"AA:BB:CC:00:01:{number:02}",
    ).record
    ids[name], ids[f"{name}_user"] = order.id, order.subscriber_id
    return order


def use_providers():
    keys = dict.fromkeys(["consumer_key", "consumer_secret", "passkey"], "secret")
    paybill = {"kind": "mpesa", "method": "M-Pesa", "shortcode": SHORTCODE, "api_url": NOWHERE}
    ids["mpesa"] = call("owner", "POST", "providers", paybill | keys)["id"]
    card = {"kind": "stripe", "method": "Card", "webhook_secret": "whsec_x", "api_url": NOWHERE}
    ids["stripe"] = call("owner", "POST", "providers", card)["id"]

    def report(kind, intent, **subject):
        event = stripe.event(kind, subject | {"payment_intent": intent, "currency": "kes"})
        provider, text = Provider.of(acme()).get(kind="stripe"), json.dumps(event)
        receive(provider, text, stripe.signed(text, "whsec_x"), "")

    paid = {"payment_status": "paid", "amount_total": 900_00, "client_reference_id": "bob"}
    report("checkout.session.completed", "pi_1", id="cs_1", **paid)
    report("refund.created", "pi_1", id="re_1", status="succeeded", amount=300_00)
    report("refund.failed", "pi_1", id="re_1", status="failed", amount=300_00)
    report("refund.created", "pi_not_yet", id="re_2", status="succeeded", amount=1_00)
    pay_paybill("TPB0000001", "bob", 140)
    pay_paybill("TPB0000002", "bob", 1500, TransAmount="1,500.00")  # kept for review

    user("prompted", phone="0722000005")
    asked = {"provider_id": ids["mpesa"], "user_id": ids["prompted"], "amount": 1000}
    keyed("cashier", "checkouts", plan_id=ids["home"], **asked)
    pay_paybill("TPB0000003", Checkout.unscoped.get().code, 1000)
    keyed("cashier", "checkouts", **asked)
    for number, (name, amount) in enumerate(
        [("order_used", 50), ("order_paid", 50), ("order_short", 20), ("order_failed", 0)]
    ):
        order = order_bundle(name, number)
        if amount:
            pay_paybill(f"TWI000000{number}", order.code, amount)
    clock._fixed += timedelta(minutes=30)
    while late := claim(Checkout.unscoped.all(), sending.LEASE):
        sending.advance(late)  # too late to be sent, so it is given up on


def connect():
    radius = Api(tokens["radius"])

    def send(*packet, **more):
        attributes = report(*packet, **more) | {"Tmp-String-0": ROUTER}
        assert radius.call("POST", "radius/accounting", body(attributes)).status_code == 204

    router = {"name": "Tower", "address": ROUTER, "kind": "mikrotik", "disconnect_port": None}
    ids["router"] = call("owner", "POST", "routers", router)["id"]
    call("owner", "POST", "routers", router | {"name": "Mast", "address": "192.0.2.2"})
    radius.call("POST", "radius/router", body({"Tmp-String-0": "192.0.2.77"}))
    send("ann", "Start")
    clock._fixed += timedelta(seconds=600)
    send("ann", "Stop", 600, 5_000, 5 * 2**32)
    stamp = log_in(radius, "online", "pw-online", **PPPOE)["Class"]
    send("online", "Start", Class=stamp, Framed_IP_Address="10.0.0.7")
    clock._fixed += timedelta(seconds=300)
    send("online", "Interim-Update", 300, 1_000, 9_000, Class=stamp)
    assert "Reply-Message" in log_in(radius, "bob", "wrong")
    printed = batch(
        "batch_logins", "owner", count=2, mode="plan", plan_id=ids["day_pass"], login=True
    )
    bought = Checkout.unscoped.get(id=ids["order_used"]).voucher
    for code in (printed[0]["code"], bought.code):
        assert "Class" in log_in(radius, code, code)
    printout = {"format": "pdf", "login_url": "http://wifi.example.com/login"}
    call("owner", "POST", f"card-batches/{ids['batch_logins']}/printouts", printout)
    assert make_printout()
    Visitor(acme()).sign_in("bob", "pw-bob")


def save_intents():
    """One intent in each state. `unanswered` took effect, but its answer was lost."""
    fate = {"is": "answered"}

    def carry(request):
        if fate["is"] == "unsent" and request.method == "POST":
            raise httpx.ConnectError("refused")
        answer = Api(tokens["gateway"]).call(request.method, request.url.path, request.content)
        if fate["is"] == "unanswered" and request.method == "POST":
            raise httpx.ReadError("lost")
        return httpx.Response(answer.status_code, headers=answer.headers, content=answer.content)

    store = IntentStore(settings.MEDIA_ROOT.parent / "intents", retry=Retry(attempts=1))
    client = Client("http://testserver", "t", http_transport=httpx.MockTransport(carry))
    for name, fate["is"], user_id in [
        ("done", "answered", ids["eve"]),
        ("failed", "answered", 999_999),
        ("unanswered", "unanswered", ids["eve"]),
        ("unsent", "unsent", ids["eve"]),
        ("abandoned", "unsent", ids["eve"]),
    ]:
        clock._fixed += timedelta(minutes=3)
        with suppress(XRadiusError):
            client.users.deposit(user_id, "3.00", request_id=store.named(name))
    store.abandon("abandoned")
    return store.path.read_bytes()


def read_everything():
    paths = ["me", "tenant", "users", "managers", "plans", "journal", "activations", "invoices"]
    paths += ["card-batches", "exports", "backups", "webhook-endpoints", "webhook-deliveries"]
    paths += ["audit-log", "/v1/submissions", "/v1/credits/purchase-intent"]
    paths += ["/v1/credits/balance", "/v1/rate-card"]
    paths += ["payments", "payment-methods", "charges", "checkouts", "extensions", "outages"]
    paths += ["credit-notes", "message-channels", "messages", "providers", "provider-callbacks"]
    paths += ["routers", "sessions", "shifts", "statement-layouts", "statement-rows"]
    paths += ["account-codes", "feed", "reports/trial-balance"]
    answers = []

    def read(who, path):
        is_list = "results" in Api(tokens[who]).get(path).json()
        path = f"{path}?page_size=1000" if is_list else path
        answer = Api(tokens[who]).get(path)
        if answer.status_code == 200:
            answers.append({"who": who, "path": path, "answer": answer.json()})
            return answer.json().get("results")
        return None

    for row in read("owner", "card-batches"):
        if row["status"] == "ready":
            read("owner", f"card-batches/{row['batch_id']}/cards")
    for row in read("owner", "users"):
        read("owner", f"users/{row['id']}/subscription")
    for row in read("owner", "managers"):
        read("owner", f"managers/{row['id']}/tokens")
    for row in read("owner", "payments"):
        read("owner", f"payments/{row['id']}/entries")
    for who in ("owner", "cashier", "reseller", "gateway"):
        for path in paths:
            read(who, path)
    return answers


def save(name, data):
    (OUTPUT / name).write_bytes(gzip.compress(data, mtime=0))


def main():
    with migrated():
        at(1, 30)
    set_up(create_tenant(slug="acme", currency="KES", timezone="Africa/Nairobi", name="Acme Net"))
    renewing = user("renewing")
    line("cashier", f"{renewing}/deposit", amount=2400)
    sell("cashier", renewing, "home")
    auto_renew(renewing, True)
    at(3, 1)
    assert renew_subscriptions()
    drain(chain_lines, close_days)
    call("owner", "PATCH", "tenant", {"timezone": "Africa/Kampala"})
    Tenant.objects.update(paused=True)  # as after a restore, so that there is a second series
    resume(Actor.system(acme()))

    at(3, 2)
    ann = user("ann", by="reseller", full_name='Ann "محمد" O\'Neil', phone="+254 722 000 001")
    bob = user("bob", full_name="José Ñandú", phone="0722000002", email="bob@example.com")
    eve = user("eve", phone="254722000002")
    dismiss(actor("owner"), line_ids=move_money(ann, bob, eve))
    unused_code = use_cards(ann, bob, eve)
    sell_plans(ann, bob)
    work_submissions()
    at(3, 5)
    listed = SUBSCRIBERS + "end_of_day,pw,,,0,Home,2026-03-30\n"
    assert import_subscribers(actor("owner"), listed.encode()).stored
    for name in ("imported", "end_of_day"):
        ids[name] = call("owner", "GET", f"users?username={name}")["results"][0]["id"]
    sell("cashier", f"users/{ids['end_of_day']}", "home", pay_with="manager")
    sell_extras(bob)
    close_shift()
    apply_statement()
    open_channels()
    record_payments()
    use_providers()
    connect()
    intents = save_intents()
    ids["export"] = keyed("auditor", "exports", kind="users", **{"from": "2026-01-01"})["id"]
    ids["backup"] = keyed("owner", "backups")["id"]
    assert make_exports() and make_backups()
    keyed("owner", "exports", kind="journal", format="xlsx")
    ids["batch_pending"] = keyed("owner", "card-batches", count=3, mode="balance", value=1)[
        "batch_id"
    ]
    send_what_is_due()
    drain(chain_lines, close_days)

    # What follows is left in hand: messages wait, an order is unpaid, and lines are not sealed.
    pay_paybill("TWI0000008", order_bundle("order_code_waiting", 8).code, 50)
    pay_paybill("TPB0000004", "bob", 33)
    user("lapsed", phone="0722000006")
    call("owner", "PATCH", f"users/{ids['lapsed']}/subscription", {"renewal_plan_id": ids["home"]})
    pay_paybill("TPB0000005", "lapsed", 1000)
    order_bundle("order_pending", 9)
    tenant = acme()
    assert reconcile(tenant) == []
    keep_result(tenant, [], clock.now())
    assert {"sent", "pending"} <= set(Message.unscoped.values_list("status", flat=True))
    empty = [model for model in owned_tables() if not rows_of(model, tenant).exists()]
    assert not empty, empty

    for request in requests:
        replay = Api(tokens[request["who"]]).call("POST", request["path"], request["body"])
        request["answer"] = ok(replay)
    recorded = {
        "now": clock.now().isoformat(),
        "ids": ids,
        "tokens": tokens,
        "unused_code": unused_code,
        "totp_secret": TOTP_SECRET,
        "requests": requests,
        "reads": read_everything(),
        "files": {
            str(path.relative_to(settings.MEDIA_ROOT)): path.read_bytes().hex()
            for path in settings.MEDIA_ROOT.rglob("*.*")
        },
    }
    vendor = connection.vendor
    save(f"{vendor}-answers.json.gz", json.dumps(recorded, indent=1).encode())
    save(f"{vendor}-intents.sqlite3.gz", intents)
    with (OUTPUT / f"{vendor}-backup.jsonl.gz").open("wb") as file:
        write_backup(tenant, file)
    connection.close()
    if vendor == "sqlite":
        save("database.sqlite3.gz", Path(connection.settings_dict["NAME"]).read_bytes())
    else:
        dump = ["pg_dump", "--no-owner", "--rows-per-insert=1000", os.environ["DATABASE_URL"]]
        save("database.sql.gz", subprocess.check_output(dump))


main()

"""Compares the M-Pesa prompts and the messages that were sent with the clients' history."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from demo.standins.daraja import Prompt
from faults.checker import Finding, Query, of_tenant, receipts_of, renewals_of, with_subject
from faults.history import Checkout, Intent, PaidCheckout

# The tenant's own texts. Each states facts that the history can confirm, with semicolons between.
MESSAGE_TEXTS = {
    "payment_received": "paid {reference} {amount}|{advice}",
    "payment_short": "paid {reference} {amount}|{advice}",
    "renewed": "renewed|{advice}",
    "paid_and_renewed": "paid {reference} {amount};renewed|{advice}",
}


def check_checkouts(
    tenant: str, acknowledged: Sequence[Intent], prompts: Sequence[Prompt], query: Query
) -> Iterator[Finding]:
    """A checkout prompts at most once, and is paid if its payment came. Each has its own phone."""
    asked = {checkout for _intent, checkout in with_subject(acknowledged, Checkout)}
    shown = Counter(Checkout(each.phone, 100 * each.amount) for each in prompts)
    for checkout, count in shown.items():
        if count > (expected := int(checkout in asked)):
            yield Finding("checkout", f"{checkout} prompted {count} times, not {expected}")
    prompted = {prompt.account for prompt in prompts}
    paid = {checkout.account for _intent, checkout in with_subject(acknowledged, PaidCheckout)}
    for account, status, prompt_id in query(
        f"SELECT code, status, external_id FROM checkouts WHERE {of_tenant(tenant)}"
    ):
        if (status == "paid") != (account in paid):
            yield Finding("checkout", f"{account} is {status}, but its payer did otherwise")
        if prompt_id and account not in prompted:
            yield Finding("checkout", f"{account} is stored as sent, and M-Pesa never had it")


def check_messages(
    tenant: str, acknowledged: Sequence[Intent], messages: Sequence[tuple[str, str]], query: Query
) -> Iterator[Finding]:
    """Each fact in a message is true of its recipient, and was sent once."""
    true = {(renewal.payer.phone, "renewed") for renewal in renewals_of(acknowledged)}
    for reference, cents, payer in receipts_of(acknowledged):
        true.add((payer.phone, f"paid {reference} {cents}"))
    told = Counter(
        (phone, _with_cents(part))
        for phone, text in messages
        for part in text.partition("|")[0].split(";")
    )
    for (phone, fact), count in told.items():
        if (phone, fact) not in true:
            yield Finding("message", f"{phone} was told '{fact}', which did not happen")
        elif count > 1:
            yield Finding("message", f"{phone} was told '{fact}' {count} times")
    sent = query(
        f"SELECT recipient, text FROM messages WHERE status = 'sent' AND {of_tenant(tenant)}"
    )
    for phone, text in set(sent).difference(messages):
        yield Finding("message", f"'{text}' for {phone} is stored as sent, and never arrived")


def _with_cents(fact: str) -> str:
    """The fact, with an amount such as `KES 1,500.25` rewritten in cents."""
    if paid := re.fullmatch(r"(paid \S+) \D*([\d,]+\.\d\d)\D*", fact):
        return f"{paid[1]} {int(re.sub('[,.]', '', paid[2]))}"
    return fact

"""Compares the database, and the webhooks that arrived, with the clients' history.

It is written from the manual. It reads tables with plain SQL and works out every balance itself.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from faults.history import Attempt, CardSale, Event, Intent, Kind, Receipt, Renewal, Wallet

Query = Callable[[str], list[tuple[Any, ...]]]
S = TypeVar("S")

SLOWEST_ANSWER_SECONDS = 10
LARGEST_WEB_PROCESS_MB = 150
SERVER_KEY_PREFIXES = ("sys-", "import-")
EXPECTED_STATUSES = {None, 200, 201, 202, 204, 402, 409, 422, 503}


@dataclass(frozen=True)
class Finding:
    rule: str
    detail: str


def check(history: Sequence[Intent], query: Query, events: Iterable[Event]) -> list[Finding]:
    acknowledged = [intent for intent in history if intent.answers]
    return [
        *check_records(history, query),
        *check_claims(acknowledged),
        *check_balances(acknowledged, query),
        *check_receipts(acknowledged, query),
        *check_renewals(acknowledged, query),
        *check_card_sales(acknowledged, query),
        *check_cards_and_invoices(query),
        *check_events(acknowledged, events),
        *(finding for intent in acknowledged for finding in check_replays(intent)),
        *(finding for intent in history for finding in check_answers(intent)),
    ]


def with_subject(intents: Iterable[Intent], subject: type[S]) -> Iterator[tuple[Intent, S]]:
    return ((each, each.subject) for each in intents if isinstance(each.subject, subject))


def receipts_of(acknowledged: Sequence[Intent]) -> set[Receipt]:
    return {receipt for intent in acknowledged for receipt in intent.receipts}


def renewals_of(acknowledged: Sequence[Intent]) -> set[Renewal]:
    """Those that must have happened: the switch is on, and a payment covers the price."""
    paid: Counter[int] = Counter()
    for receipt in receipts_of(acknowledged):
        paid[receipt.payer.id] += receipt.cents
    wanted = {renewal for _intent, renewal in with_subject(acknowledged, Renewal)}
    return {renewal for renewal in wanted if paid[renewal.payer.id] >= renewal.cents}


def check_records(history: Sequence[Intent], query: Query) -> Iterator[Finding]:
    """An acknowledged intent has one record, the one in its answer. No other record exists."""
    answered: dict[Kind, list[Intent]] = {intent.kind: [] for intent in history}
    for intent in history:
        if intent.answers:
            answered[intent.kind].append(intent)
    named = {(intent.tenant, intent.key) for intents in answered.values() for intent in intents}
    for kind, intents in answered.items():
        if not kind.table:
            continue
        records = defaultdict(list)
        for tenant, key, record_id in query(
            f"SELECT slug, request_id, r.{kind.id_column}"
            f" FROM {kind.table} r JOIN tenants t ON t.id = r.tenant_id"
        ):
            records[tenant, key].append(str(record_id))
        for (tenant, key), ids in records.items():
            if len(ids) > 1:
                yield Finding("doubled", f"{tenant}/{key} has {len(ids)} rows in {kind.table}")
        for intent in intents:
            told = str(intent.answers[0].body.get(kind.replayed_fields[0]))
            if told not in records.pop((intent.tenant, intent.key), []):
                yield Finding("lost", f"{intent} was told {told}, which {kind.table} lacks")
        # What remains must be legs of acknowledged intents, or keyed by the server itself.
        for tenant, key in records:
            base, is_leg, _ = key.partition(":")
            if not key.startswith(SERVER_KEY_PREFIXES) and not (is_leg and (tenant, base) in named):
                yield Finding("unasked", f"{tenant}/{key} is in {kind.table}, unacknowledged")


def check_claims(acknowledged: Sequence[Intent]) -> Iterator[Finding]:
    claims = Counter((intent.tenant, intent.claim) for intent in acknowledged if intent.claim)
    for (tenant, claim), count in claims.items():
        if count > 1:
            yield Finding("doubled", f"{count} intents of {tenant} used up {claim}")


def check_balances(acknowledged: Sequence[Intent], query: Query) -> Iterator[Finding]:
    expected: Counter[Wallet] = Counter()
    for intent in acknowledged:
        for wallet, cents in intent.moves:
            expected[wallet] += cents
    for receipt in receipts_of(acknowledged):
        expected["user", receipt.payer.id] += receipt.cents
    for renewal in renewals_of(acknowledged):
        expected["user", renewal.payer.id] -= renewal.cents
    for user, manager, cents in query("SELECT subscriber_id, manager_id, balance FROM wallets"):
        wallet = ("user", user) if user else ("manager", manager)
        if cents != expected[wallet]:
            yield Finding("balance", f"{wallet} holds {cents} cents, not {expected[wallet]}")


def check_receipts(acknowledged: Sequence[Intent], query: Query) -> Iterator[Finding]:
    """One line credited each payment, however many sources reported it."""
    lines = Counter(
        query(
            "SELECT subscriber_id, reference, amount FROM manager_journal"
            " WHERE kind = 'deposit' AND reference <> ''"
        )
    )
    sources = defaultdict(list)
    for intent in acknowledged:
        for receipt in intent.receipts:
            sources[receipt].append(intent.operation)
    for (reference, cents, payer), told in sources.items():
        if cents > 0 and (count := lines[payer.id, reference, cents]) != 1:
            rule = "doubled" if count else "lost"
            yield Finding(rule, f"{count} lines credit {reference} to user {payer.id}, from {told}")


def check_renewals(acknowledged: Sequence[Intent], query: Query) -> Iterator[Finding]:
    """Each subscriber who was due got one period, though their wallet covers more."""
    due = {renewal.payer.id for renewal in renewals_of(acknowledged)}
    bought: dict[int, int] = dict(
        query(
            "SELECT subscriber_id, count(*) FROM user_activations"
            " WHERE request_id LIKE 'sys-renew-%' GROUP BY 1"
        )
    )
    for user in due | bought.keys():
        if (count := bought.get(user, 0)) != (expected := int(user in due)):
            yield Finding("renewal", f"user {user} was renewed {count} times, not {expected}")


def check_card_sales(acknowledged: Sequence[Intent], query: Query) -> Iterator[Finding]:
    sales = [sale for _intent, sale in with_subject(acknowledged, CardSale)]
    sold = Counter((sale.batch, position) for sale in sales for position in sale.positions)
    for (batch, position), count in sold.items():
        if count > 1:
            yield Finding("doubled", f"card {position} of batch {batch} was sold {count} times")
    [(booked,)] = query("SELECT sum(amount) FROM manager_journal WHERE kind = 'card_sale'")
    if (booked or 0) != (taken := sum(sale.cents for sale in sales)):
        yield Finding("cards", f"sales of cards took {taken} cents, and the journal has {booked}")


def check_cards_and_invoices(query: Query) -> Iterator[Finding]:
    for batch, ordered, made in query(
        "SELECT b.id, b.count, count(c.id) FROM card_batches b"
        " LEFT JOIN cards c ON c.batch_id = b.id GROUP BY b.id HAVING count(c.id) <> b.count"
    ):
        yield Finding("cards", f"batch {batch} has {made} cards, not {ordered}")
    for (activation,) in query(
        "SELECT a.id FROM user_activations a LEFT JOIN invoices i ON i.activation_id = a.id"
        " WHERE i.number IS NULL AND a.pay_with <> 'import'"
    ):
        yield Finding("invoices", f"activation {activation} has no invoice")
    for tenant, count, numbers, last in query(
        "SELECT tenant_id, count(*), count(DISTINCT number), max(number) FROM invoices GROUP BY 1"
    ):
        if not count == numbers == last:
            yield Finding("invoices", f"tenant {tenant}: {count} invoices, {numbers} up to {last}")


def of_tenant(tenant: str) -> str:
    return f"tenant_id = (SELECT id FROM tenants WHERE slug = '{tenant}')"


def journal_ids(tenant: str, query: Query) -> list[int]:
    lines = query(f"SELECT id FROM manager_journal WHERE {of_tenant(tenant)} ORDER BY id")
    return [line_id for (line_id,) in lines]


def check_feed(tenant: str, read: Sequence[tuple[int, int]], query: Query) -> Iterator[Finding]:
    """A reader who kept only the last position got every line once, at positions with no gap."""
    lines = journal_ids(tenant, query)
    if [position for position, _id in read] != list(range(1, len(read) + 1)):
        yield Finding("feed", f"the positions of {tenant} have a gap or a repeat")
    if sorted(line_id for _position, line_id in read) != lines:
        yield Finding("feed", f"the feed of {tenant} gave {len(read)} of {len(lines)} lines")


def check_memory(web_bytes: int) -> Iterator[Finding]:
    if web_bytes > LARGEST_WEB_PROCESS_MB << 20:
        yield Finding("memory", f"a web process grew to {web_bytes / 2**20:.1f} MB")


def check_events(acknowledged: Sequence[Intent], events: Iterable[Event]) -> Iterator[Finding]:
    """Each effect was announced under one delivery id, and nothing else was announced."""
    received = Counter(events)
    named = {(intent.tenant, intent.key) for intent in acknowledged}
    for intent in acknowledged:
        # A submission's events name it by its id.
        named.add((intent.tenant, intent.answers[0].body.get("submissionId", intent.key)))
        if intent.event and not received[Event(intent.tenant, intent.event, intent.key)]:
            yield Finding("event", f"{intent.event} of {intent} never arrived")
    for (tenant, event_type, key), count in received.items():
        if count > 1 or not ((tenant, key) in named or key.startswith("sys-")):
            yield Finding("event", f"{event_type} of {tenant}/{key} came under {count} ids")


def check_replays(intent: Intent) -> Iterator[Finding]:
    """Once bound, a key replays its first answer, or conflicts, whatever has happened since."""
    answers = intent.answers
    stored = [
        [answer.body.get(field) for field in intent.kind.replayed_fields] for answer in answers
    ]
    if None in stored[0][:1] or any(fields != stored[0] for fields in stored):
        yield Finding("replay", f"{intent} was answered {stored}")
    if intent.kind.table and sum(not answer.is_replay for answer in answers) > 1:
        yield Finding("doubled", f"{intent} was answered as new more than once")
    bound_at = min(answer.ended_at for answer in answers)
    for attempt in intent.attempts:
        # A 409 is final, so it cannot have come before the effect either.
        if attempt.refused and (attempt.sent_at > bound_at or attempt.status == 409):
            yield Finding("replay", f"{intent} took effect, yet was told {attempt.body}")
    for attempt in intent.key_reuses:
        if not attempt.unknown and attempt.status != 409:
            yield Finding("conflict", f"{intent} with another amount got {attempt.status}")


def check_answers(intent: Intent) -> Iterator[Finding]:
    for attempt in (*intent.attempts, *intent.key_reuses):
        if attempt.status not in EXPECTED_STATUSES or not _is_well_formed(attempt):
            yield Finding("answer", f"{intent} got {attempt.status} {attempt.body}")
        if attempt.seconds > SLOWEST_ANSWER_SECONDS:
            yield Finding("slow", f"{intent} waited {attempt.seconds:.1f} s for {attempt.status}")


def _is_well_formed(attempt: Attempt) -> bool:
    if attempt.status != 503:
        return "not_json" not in attempt.body
    word = attempt.body.get("code") or attempt.body.get("error")  # /v1 has only the second
    return word in ("ERR_TIMEOUT", "timeout", "disk_full") and attempt.retry_after is not None

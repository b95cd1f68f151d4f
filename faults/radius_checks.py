"""Compares vouchers, sessions and the router's disconnects with the clients' history."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from faults.checker import Finding, Query, with_subject
from faults.history import Disabling, Intent, Usage, VoucherLogin


def check_vouchers(acknowledged: Sequence[Intent], query: Query) -> Iterator[Finding]:
    """However many logins a voucher had, it made one walk-in, who got one period."""
    used = {login.card for _intent, login in with_subject(acknowledged, VoucherLogin)}
    periods: Counter[int | None] = Counter()
    for card, count in query(
        "SELECT r.card_id, count(a.id) FROM subscribers u"
        " LEFT JOIN card_redemptions r ON r.subscriber_id = u.id"
        " LEFT JOIN user_activations a ON a.subscriber_id = u.id"
        " WHERE u.walk_in GROUP BY u.id, r.card_id"
    ):
        periods[card] += count
    for card in used | periods.keys():
        if card not in used:
            yield Finding("voucher", f"a walk-in has card {card}, with which nobody logged in")
        elif periods[card] != 1:
            yield Finding("voucher", f"card {card} logged in, and gave {periods[card]} periods")


def check_accounting(acknowledged: Sequence[Intent], query: Query) -> Iterator[Finding]:
    """A session is stored once, with its highest counters, and its subscriber is charged those."""
    stored = defaultdict(list)
    for user, session, *state in query(
        "SELECT subscriber_id, acct_session_id, upload_bytes, download_bytes, ended_at IS NOT NULL"
        " FROM radius_sessions"
    ):
        stored[user, session].append(state)
    used: Counter[int] = Counter()
    for (user, session), packets in _sessions(acknowledged).items():
        upload = max(packet.upload_bytes for packet in packets)
        download = max(packet.download_bytes for packet in packets)
        used[user] += upload + download
        rows = stored.pop((user, session), [])
        if [row[:2] for row in rows] != [[upload, download]]:
            yield Finding("accounting", f"{session} used {upload} and {download}, but has {rows}")
        elif _has_stopped(packets) and not rows[0][2]:
            yield Finding("accounting", f"{session} stopped, and is stored as running")
    for _user, session in stored:
        yield Finding("accounting", f"{session} is stored, and no packet of it was acknowledged")
    for table, total in [
        ("subscriptions", "used_bytes"),
        ("radius_daily_use", "upload_bytes + download_bytes"),
    ]:
        counted: dict[int, int] = dict(
            query(f"SELECT subscriber_id, sum({total}) FROM {table} GROUP BY 1")
        )
        for user in used.keys() | counted.keys():
            if (count := counted.get(user, 0)) != used[user]:
                yield Finding("accounting", f"user {user} used {used[user]}; {table} has {count}")


def check_disconnects(
    acknowledged: Sequence[Intent], asked_at: Mapping[str, float], ended: Collection[str]
) -> Iterator[Finding]:
    """A router ended each session of a disabled subscriber, and was asked about no other."""
    disabled_at = {
        disabling.user: min(attempt.sent_at for attempt in intent.attempts)
        for intent, disabling in with_subject(acknowledged, Disabling)
    }
    may_end_from = {}
    for (user, session), packets in _sessions(acknowledged).items():
        if user in disabled_at:
            may_end_from[session] = disabled_at[user]
            if session not in ended and not _has_stopped(packets):
                yield Finding("disconnect", f"{session} runs on, though user {user} is disabled")
    for session, instant in asked_at.items():
        if instant < may_end_from.get(session, float("inf")):
            yield Finding("disconnect", f"{session} was told to end while in good standing")


def _sessions(acknowledged: Sequence[Intent]) -> dict[tuple[int, str], list[Usage]]:
    sessions = defaultdict(list)
    for _intent, usage in with_subject(acknowledged, Usage):
        sessions[usage.user, usage.session].append(usage)
    return sessions


def _has_stopped(packets: Sequence[Usage]) -> bool:
    return any(packet.status == "Stop" for packet in packets)

"""Stands in for the demo's routers, which would otherwise fall silent within minutes."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from django.db import connection

from core import clock
from radius.accounting import record_accounting_batch
from radius.models import Session
from radius.packets import AccountingReport, ByteCounter, PacketOrigin
from tenants.actors import Actor
from tenants.models import Manager, Tenant
from tenants.roles import Role

ROUTERS = [
    PacketOrigin(source=address, name=name, address=address)
    for name, address in [
        ("Nakuru town", "192.0.2.1"),
        ("Lanet", "192.0.2.2"),
        ("Njoro", "192.0.2.3"),
    ]
]
EVERY_SECONDS = 60


def report_sessions(tenant: Tenant) -> None:
    """Report each open session as idle, or as stopped if its plan has ended."""
    now = clock.now()
    server = Manager.of(tenant).filter(role=Role.RADIUS).order_by("id").first()
    sessions = Session.of(tenant).filter(ended_at=None).select_related("subscriber__subscription")
    reports = [
        AccountingReport(
            status="Interim-Update" if row.subscriber.subscription.is_running(now) else "Stop",
            origin=PacketOrigin(row.router_address, row.router_name, row.router_address),
            received_at=now,
            at=now,
            username=row.subscriber.username,
            session_id=row.acct_session_id,
            device=row.device,
            address=row.address,
            seconds=row.seconds + round((now - row.last_seen_at).total_seconds()),
            upload=ByteCounter(row.upload_bytes),
            download=ByteCounter(row.download_bytes),
        )
        for row in sessions.filter(router_address__in=[router.address for router in ROUTERS])
    ]
    if server and reports:
        record_accounting_batch([(Actor.of(server), report) for report in reports])


@contextmanager
def reporting_sessions(tenant: Tenant) -> Iterator[None]:
    stop = Event()

    def keep_reporting() -> None:
        while not stop.wait(EVERY_SECONDS):
            report_sessions(tenant)
            connection.close()

    report_sessions(tenant)
    Thread(target=keep_reporting, daemon=True).start()
    try:
        yield
    finally:
        stop.set()

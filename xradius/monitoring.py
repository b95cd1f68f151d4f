"""What monitoring calls: GET /healthz, and GET /metrics for Prometheus."""

import hmac
import os
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.db import Error
from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from core import clock
from core.errors import NotFound, Unauthenticated
from core.jobs import job_models
from core.observe import COUNTS_FOLDER_VARIABLE
from tenants.models import KeyCheck
from web.api.errors import error_response
from web.api.wire import json_response
from xradius.heartbeats import WorkerState, worker_health


@csrf_exempt
def healthz(request: HttpRequest) -> HttpResponse:
    """200 while this node can serve requests. It needs no token, and may be called by address.

    Workers do not count: a balancer would drop every node, and stop the logins and payments that
    still work. Home and the metrics report on workers.
    """
    try:
        KeyCheck.objects.exists()
    except Error as error:
        return error_response(request, error)
    return json_response({"ok": True})


@csrf_exempt
def metrics(request: HttpRequest) -> HttpResponse:
    """There is no such page until XRADIUS_METRICS_TOKEN is set."""
    if not settings.METRICS_TOKEN:
        return error_response(request, NotFound("There is no such path."))
    given = request.headers.get("Authorization", "")
    if not hmac.compare_digest(given.encode(), f"Bearer {settings.METRICS_TOKEN}".encode()):
        return error_response(request, Unauthenticated("Send the metrics token as a bearer token."))

    from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
    from prometheus_client.multiprocess import MultiProcessCollector

    registry = CollectorRegistry()
    registry.register(WaitingWork())
    registry.register(Workers())
    if COUNTS_FOLDER_VARIABLE in os.environ:
        MultiProcessCollector(registry)
    return HttpResponse(generate_latest(registry), CONTENT_TYPE_LATEST)


class WaitingWork:
    """Read from the database at each scrape, so every node reports the same."""

    def collect(self) -> Iterator[Any]:
        from prometheus_client.core import GaugeMetricFamily as Gauge

        due = Gauge("xradius_jobs_due", "Jobs that wait for a worker", labels=["table"])
        age = Gauge("xradius_jobs_oldest_due_seconds", "The longest such wait", labels=["table"])
        now, is_up = clock.now(), True
        try:
            for model in job_models():
                jobs = model._base_manager.filter(due_at__lte=now, tenant__paused=False)
                found = jobs.aggregate(count=Count("*"), since=Min("due_at", default=now))
                due.add_metric([model._meta.db_table], found["count"])
                age.add_metric([model._meta.db_table], (now - found["since"]).total_seconds())
        except Error:
            is_up = False
        yield from (due, age, Gauge("xradius_database_up", "Whether it answered", value=is_up))


class Workers:
    """Read from the workers' heartbeats. While the database is away, nothing is known of them."""

    def collect(self) -> Iterator[Any]:
        from prometheus_client.core import GaugeMetricFamily as Gauge

        try:
            health = worker_health()
        except Error:
            return
        is_working = health.state == WorkerState.WORKING
        yield Gauge("xradius_worker_up", "Whether any worker is working", value=is_working)
        stalled = Gauge(
            "xradius_worker_task_stalled", "Tasks that fail or do not finish", labels=["task"]
        )
        for name in health.stalled_tasks:
            stalled.add_metric([name], 1)
        yield stalled

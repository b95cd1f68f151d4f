"""One run: set up, send while faults strike, wait for the workers to finish, and check."""

import contextlib
import itertools
import re
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from faults import checker, phone_checks, radius_checks, sabotage, upgrade
from faults.caller import NodeConnection
from faults.checker import Finding
from faults.connected import PASSWORD, ConnectedIsp
from faults.history import Intent, VoucherLogin
from faults.idle import wait_until_idle
from faults.mix import OPERATIONS, RELEASED
from faults.nodes import CHECKOUT
from faults.proxy import Fate
from faults.standins import Receiver
from faults.systems import Fault, OnPostgres, OnSqlite, System
from faults.workload import Workload

SYSTEMS = {"postgresql": OnPostgres, "sqlite": OnSqlite}
SUBSCRIBERS = {"large": 200, "small": 20}  # by tenant
WITH_MESSAGES = "small"  # so that a tenant with a channel and one without are both tried
# A lapsed subscriber renews once, and a running one is disabled once, so a longer run needs more.
INTENTS_FOR_EACH_PERSON = 400
MAX_INTENTS_BEFORE_UPGRADE = 5000


@dataclass(frozen=True)
class Options:
    database: str = "postgresql"
    intents: int = 500_000
    faults: int = 300
    clients: int = 24  # more than the nodes have threads, so that some queue behind stuck ones
    seed: int = 1
    bulk_share: float = 0.8  # of the intents
    upgrade: bool = True
    only: Sequence[str] = ()  # names of faults; none means all
    operations: Sequence[str] = ()  # likewise
    sabotage: str | None = None


@dataclass
class Result:
    history: list[Intent] = field(default_factory=list)
    faults: Counter[str] = field(default_factory=Counter)
    fault_seconds: Counter[str] = field(default_factory=Counter)  # until both nodes wrote again
    network: Counter[Fate] = field(default_factory=Counter)
    effects: Counter[str] = field(default_factory=Counter)  # what the workers were seen to do
    intents_per_second: float = 0  # after the upgrade, faults included
    web_memory_bytes: int = 0
    findings: list[Finding] = field(default_factory=list)


def run(options: Options, log: Callable[[str], object] = print) -> Result:
    """Once the clients have begun, whatever goes wrong is a finding, and the checks still run."""
    with contextlib.ExitStack() as stack:
        return _Run(options, log, stack).execute()


class _Run:
    def __init__(
        self, options: Options, log: Callable[[str], object], stack: contextlib.ExitStack
    ) -> None:
        self.options, self.log = options, log
        self.todays_code = [*filter(None, [sabotage.PYTHON_PATHS.get(options.sabotage)]), CHECKOUT]
        first_code = self.todays_code
        if options.upgrade:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="xradius-release-"))
            first_code = [Path(folder)]
            upgrade.unpack_release(Path(folder))
        self.receiver = stack.enter_context(Receiver(options.seed))
        self.system = SYSTEMS[options.database](Random(options.seed), first_code)
        stack.enter_context(self.system)
        with ThreadPoolExecutor() as pool:
            self.isps = list(map(stack.enter_context, pool.map(self._create_tenant, SUBSCRIBERS)))
        self.workload = Workload(
            self.isps,
            [network.port for network in self.system.networks],
            clients=options.clients,
            seed=options.seed,
            bulk_share=options.bulk_share,
        )
        self.result = Result(self.workload.history)
        self.pending_jobs: upgrade.PendingJobs = {}

    def execute(self) -> Result:
        system, result = self.system, self.result
        with self._stage("Sending"):
            if self.options.upgrade:
                self._begin_on_old_release()
            self._send_with_faults()
        ports = [node.port for node in system.nodes]
        with self._stage("Waiting for the workers to finish"):
            wait_until_idle(system.query, self.log)
        with self._stage("Settling the intents that are in doubt"):
            self.workload.resolve_doubts(ports)
            wait_until_idle(system.query, self.log)
        with self._stage("Reading the feeds to their end"):
            for isp in self.isps:
                lines = checker.journal_ids(isp.slug, system.query)
                self.workload.finish_feed(isp, len(lines), ports)
        result.findings += [Finding("unfinished", error) for error in self.workload.errors]
        for name, check in self._checks().items():
            with self._stage(f"Checking {name}"):
                result.findings.extend(check())
        result.network = sum((network.fates for network in system.networks), Counter[Fate]())
        result.web_memory_bytes = system.web_memory_bytes
        result.effects["webhooks"] = len(self.receiver.events)
        for isp in self.isps:
            result.effects["prompts"] += len(isp.mpesa.prompts)
            result.effects["messages"] += len(isp.sms.sent)
            result.effects["disconnects"] += len(isp.router.ended)
        with self._stage("Counting"):
            [(pulled,)] = system.query("SELECT count(*) FROM provider_callbacks WHERE pulled")
            result.effects["pulled payments"] = pulled
            acknowledged = [intent for intent in result.history if intent.answers]
            result.effects["renewals"] = len(checker.renewals_of(acknowledged))
        return result

    @contextlib.contextmanager
    def _stage(self, name: str) -> Iterator[None]:
        """An error or an interrupt ends this stage alone."""
        self.log(name)
        try:
            yield
        except (Exception, KeyboardInterrupt) as error:
            self.log(f"{name} was cut short: {error!r}")
            detail = f"{name}: {traceback.format_exc()}{self.system.log_tails()}"
            self.result.findings.append(Finding("unfinished", detail))

    def _create_tenant(self, slug: str) -> ConnectedIsp:
        token = self.system.installation.report("create_tenant", slug, "--currency=KES")["token"]
        with contextlib.closing(NodeConnection(self.system.nodes[0].port)) as connection:
            size, seed = SUBSCRIBERS[slug], self.options.seed
            isp = ConnectedIsp(slug, token, connection, subscribers=size, seed=seed)
            isp.call("POST", "/api/v1/webhook-endpoints", url=f"{self.receiver.url}/{slug}")
        return isp

    def _connect(self, isp: ConnectedIsp) -> None:
        people = 100 + self.options.intents // INTENTS_FOR_EACH_PERSON
        isp.connect(self.system.installation, people=people, messages=isp.slug == WITH_MESSAGES)

    def _begin_on_old_release(self) -> None:
        intents = min(self.options.intents // 10, MAX_INTENTS_BEFORE_UPGRADE)
        with self.workload.sending(RELEASED, feed=False):
            self.workload.wait_for_intents(intents)
            self.workload.wait_for_operations()
            self.pending_jobs = upgrade.upgrade(
                self.system, self.workload, self.todays_code, self.log
            )

    def _send_with_faults(self) -> None:
        """Spread the faults over the intents. After each, both nodes must write again unaided."""
        options, workload, result = self.options, self.workload, self.result
        self.system.watch_memory()
        if options.sabotage == sabotage.DROP_CONSTRAINT:
            self.system.query(sabotage.DROP_CONSTRAINT_SQL)
        names = set(options.operations) or OPERATIONS
        if not names <= RELEASED:
            with ThreadPoolExecutor() as pool:
                list(pool.map(self._connect, self.isps))
        before, began_at = len(workload.history), time.monotonic()

        def progress() -> str:
            sent, megabytes = len(workload.history), self.system.web_memory_bytes >> 20
            result.intents_per_second = (sent - before) / (time.monotonic() - began_at)
            return f"{sent:,} intents, {result.intents_per_second:.0f} a second, {megabytes} MB"

        with workload.sending(names, feed=True):
            deck = itertools.islice(_fault_sequence(self.system, options), options.faults)
            for number, fault in enumerate(deck, 1):
                share = (options.intents - before) * number // (options.faults + 1)
                workload.wait_for_intents(before + share)
                self.log(f"{progress()}. Fault {number}: {fault.__name__}")
                struck_at = time.monotonic()
                fault()
                workload.wait_for_every_node()
                result.faults[fault.__name__] += 1
                result.fault_seconds[fault.__name__] += round(time.monotonic() - struck_at)
            workload.wait_for_intents(options.intents)
            workload.wait_for_operations()
            if names == OPERATIONS:
                self._wait_for_messages_and_disconnects()
            self.log(progress())

    def _wait_for_messages_and_disconnects(self) -> None:
        """A short run might end without one, and their checks would then prove nothing."""
        isps, wait = self.isps, self.workload.wait_for_effect
        wait(lambda: any(isp.sms.sent for isp in isps), "a message", "report_payment")
        causes = "log_in", "account", "disable"
        wait(lambda: any(isp.router.ended for isp in isps), "a disconnect", *causes)

    def _checks(self) -> dict[str, Callable[[], Iterable[Finding]]]:
        system, history, query = self.system, self.workload.history, self.system.query
        acknowledged = [intent for intent in history if intent.answers]

        def feeds() -> Iterator[Finding]:
            for isp in self.isps:
                yield from checker.check_feed(isp.slug, isp.feed, query)

        def radius() -> Iterator[Finding]:
            yield from radius_checks.check_vouchers(acknowledged, query)
            yield from radius_checks.check_accounting(acknowledged, query)
            for isp in self.isps:
                theirs = [intent for intent in acknowledged if intent.tenant == isp.slug]
                router = isp.router
                yield from radius_checks.check_disconnects(theirs, router.asked_at, router.ended)

        def phones() -> Iterator[Finding]:
            for isp in self.isps:
                theirs = [intent for intent in acknowledged if intent.tenant == isp.slug]
                yield from phone_checks.check_checkouts(isp.slug, theirs, isp.mpesa.prompts, query)
                yield from phone_checks.check_messages(isp.slug, theirs, list(isp.sms.sent), query)

        return {
            "the books": lambda: checker.check(history, query, list(self.receiver.events.values())),
            "the feeds": feeds,
            "RADIUS": radius,
            "prompts and messages": phones,
            "the work that was in hand": lambda: upgrade.check_pending_jobs(
                self.pending_jobs, query
            ),
            "reconcile and the logs": lambda: _check_system(system, history),
            "memory": lambda: checker.check_memory(system.web_memory_bytes),
        }


def _fault_sequence(system: System, options: Options) -> Iterator[Fault]:
    """Every fault once, and then each by its share, shuffled."""
    shares = Counter(system.faults())
    if options.only:
        by_name = {fault.__name__: fault for fault in shares}
        shares = Counter(by_name[name] for name in options.only)
    deck = list(shares)
    while True:
        yield from system.rng.sample(deck, len(deck))
        deck = list(shares.elements())


def _check_system(system: System, history: Sequence[Intent]) -> Iterator[Finding]:
    report = system.installation.report("reconcile")
    if not report["ok"]:
        yield Finding("reconcile", str(report["findings"][:3]))
    if deadlocks := system.deadlocks():
        yield Finding("deadlock", f"PostgreSQL broke {deadlocks} deadlocks")
    secrets = {PASSWORD, *(intent.token for intent in history)}
    for intent, _login in checker.with_subject(history, VoucherLogin):
        secrets.update(intent.body["User-Name"]["value"])
    secrets |= {
        intent.body[name]
        for intent in history
        for name in ("code", "card_code")
        if name in intent.body
    }
    for service in system.services:
        log = service.log.read_text()
        for entry in re.split(r"\n(?=\d{4}-\d\d-\d\dT)", log):
            # An export that meets a full disk fails, and rightly says why.
            if "Traceback" in entry and "File too large" not in entry:
                yield Finding("log", f"{service.log.name}: {entry}")
        if any(word[0] in secrets for word in re.finditer(r"[\w-]{8,}", log)):
            yield Finding("log", f"{service.log.name} holds a token, a password or a card's code")

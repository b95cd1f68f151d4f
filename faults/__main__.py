"""`python -m faults` exits 0 if the promise held and 1 if it did not."""

import argparse
import gc
import signal
import sys
import time
from collections import Counter
from random import Random

from faults import upgrade
from faults.mix import OPERATIONS
from faults.proxy import Fate
from faults.run import SYSTEMS, Options, Result, run
from faults.sabotage import DROP_CONSTRAINT, SABOTAGES

EXAMPLES_PER_RULE = 5


def main() -> int:
    parser = argparse.ArgumentParser("python -m faults", description="Exactly once, under fire.")
    parser.add_argument("--database", choices=SYSTEMS)
    parser.add_argument("--intents", type=int, help="at least this many (%(default)s)")
    parser.add_argument("--faults", type=int, help="besides the lossy network (%(default)s)")
    parser.add_argument("--clients", type=int, help="how many send at once (%(default)s)")
    parser.add_argument("--seed", type=int, help="of the mix and the faults (%(default)s)")
    parser.add_argument("--only", nargs="+", metavar="FAULT", help="use no other faults")
    parser.add_argument(
        "--operations", nargs="+", choices=sorted(OPERATIONS), metavar="NAME", help="send no others"
    )
    parser.add_argument(
        "--bulk-share", type=float, help="of the intents, sent as bulk deposits (%(default)s)"
    )
    parser.add_argument(
        "--no-upgrade", dest="upgrade", action="store_false", help="begin on today's code"
    )
    parser.add_argument(
        "--sabotage", choices=SABOTAGES, help="break the product: the run must fail"
    )
    parser.set_defaults(**vars(Options()))
    options = Options(**vars(parser.parse_args()))
    if (options.sabotage, options.database) == (DROP_CONSTRAINT, "sqlite"):
        parser.error("SQLite cannot drop a constraint. Use --database postgresql.")
    known = [fault.__name__ for fault in SYSTEMS[options.database](Random()).faults()]
    if not set(options.only) <= set(known):
        parser.error(f"On {options.database}, the faults are: {', '.join(known)}")
    if not 0 < options.bulk_share < 1:
        parser.error("--bulk-share is between 0 and 1.")
    if options.upgrade and not upgrade.has_release():
        parser.error(upgrade.MISSING)
    # A full collection walks the whole history while every client waits, and finds nothing to free.
    gc.set_threshold(10_000, 10, 1_000_000)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that all is cleaned up
    started_at = time.monotonic()
    result = run(
        options, lambda news: print(f"{time.monotonic() - started_at:5.0f} s  {news}", flush=True)
    )
    summarise(result)
    return 1 if result.findings else 0


def summarise(result: Result) -> None:
    attempts = [attempt for intent in result.history for attempt in intent.attempts]
    acknowledged = sum(bool(intent.answers) for intent in result.history)
    timeouts = [attempt.seconds for attempt in attempts if attempt.status == 503]
    slowest = max((attempt.seconds for attempt in attempts), default=0)
    harm = Counter({fate.value: n for fate, n in result.network.items() if fate is not Fate.PASS})
    print(f"""
Intents   {_tally(Counter(intent.operation for intent in result.history))}
Outcomes  {acknowledged:,} acknowledged, {len(result.history) - acknowledged:,} refused
Attempts  {_tally(Counter(str(attempt.status or "unanswered") for attempt in attempts))}
Replays   {sum(attempt.is_replay for attempt in attempts):,}
Faults    {_tally(result.faults)}
Fault, s  {_tally(result.fault_seconds)}
Network   {_tally(harm)}
Slowest   {slowest:.1f} s; of 503s, {max(timeouts, default=0):.1f} s
Effects   {_tally(result.effects)}
Speed     {result.intents_per_second:.0f} intents a second, faults included
Memory    {result.web_memory_bytes / 2**20:.0f} MB in the largest web process
""")
    shown: Counter[str] = Counter()
    for finding in result.findings:
        shown[finding.rule] += 1
        if shown[finding.rule] <= EXAMPLES_PER_RULE:
            print(f"{finding.rule}: {finding.detail}")
    print(f"FAILED    {_tally(shown)}" if shown else "None lost, none doubled, no deadlock.")


def _tally(counts: Counter[str]) -> str:
    return f"{counts.total():,}: " + ", ".join(f"{name} {n:,}" for name, n in counts.most_common())


if __name__ == "__main__":
    sys.exit(main())

"""What a period that starts afresh takes over: time that was given, and days that were lent."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction

from django.db.models import Prefetch, prefetch_related_objects

from activations.credits import TimeLeft, time_left
from activations.models import Activation, Loan, Plan, Subscription
from activations.models.plans import SHORTEST_REGULAR
from activations.periods import DAY, SECOND, Span, given_time_kept, share_of
from core.rows import update_rows

SHORTEST_MONTH = timedelta(days=28)
LOAN_COLUMNS = ("elapsed_seconds", "used_bytes", "used_seconds", "repaid_by_id")


@dataclass(frozen=True, slots=True)
class CarryOver:
    given: timedelta = timedelta(0)  # what is left of gifts and of time given back for outages
    kept: timedelta = timedelta(0)  # as much of that as the new plan gets
    repaid: tuple[Loan, ...] = ()
    still_unpaid: tuple[Loan, ...] = ()
    follows_loan: bool = False  # it repays a loan, and no time that was bought is left
    # These are added to the plan's allowances: what was given, less what was used on lent days.
    added_bytes: int = 0
    added_seconds: int = 0

    @property
    def backdated(self) -> timedelta:
        return sum(loan.elapsed_seconds for loan in self.repaid) * SECOND

    def period_start(self, start: datetime) -> datetime:
        """Given time comes before the period, and lent time that was used is part of it."""
        return start + self.kept - self.backdated


NOTHING_CARRIED = CarryOver()


def carry_over(
    current: Subscription,
    plan: Plan,
    now: datetime,
    *,
    at_expiry: bool,
    left: TimeLeft | None = None,
) -> CarryOver:
    """For a purchase of `plan`. It makes no query unless there is a loan or a change of plan.

    A caller who weighs several plans may pass the time that is `left`, to read it only once.
    """
    has_time, is_same_plan = current.has_time_left(now), current.plan_id == plan.id
    if not current.has_unpaid_loan and (not has_time or is_same_plan or at_expiry):
        return NOTHING_CARRIED
    left = (left or time_left(current, now)) if has_time else None
    has_bought_time = bool(left and left.bought)
    loans = unpaid_loans(current, now)
    # A period that is added to one of the same plan cannot start early, so it repays nothing.
    repaid = () if has_bought_time and is_same_plan else tuple(_repaid_by(plan, loans))
    follows_loan = bool(repaid) and not has_bought_time
    starts_now = follows_loan or not (is_same_plan or at_expiry)
    given = left.given if left and starts_now else timedelta(0)
    given_bytes, given_seconds = (
        _given_allowances(current, loans) if has_time and is_same_plan else (0, 0)
    )
    return CarryOver(
        given=given,
        kept=_kept(given, current, plan),
        repaid=repaid,
        still_unpaid=tuple(loan for loan in loans if loan not in repaid),
        follows_loan=follows_loan,
        added_bytes=given_bytes
        - sum(_owed(loan, loan.used_bytes, plan, plan.quota_bytes) for loan in repaid),
        added_seconds=given_seconds
        - sum(_owed(loan, loan.used_seconds, plan, plan.online_seconds) for loan in repaid),
    )


def prefetch_unpaid_loans(subscriptions: Iterable[Subscription]) -> None:
    """Before several offers are made, so that one query serves them all."""
    borrowers = [each.subscriber for each in subscriptions if each.has_unpaid_loan]
    if borrowers:
        unpaid = Loan.unscoped.filter(repaid_by=None)
        prefetch_related_objects(borrowers, Prefetch("loans", unpaid, to_attr="unpaid_loans"))


def unpaid_loans(subscription: Subscription, now: datetime) -> list[Loan]:
    """With what has been used of each by now, and the one whose terms stand first.

    There are several only if a refund has revived one after another was made.
    """
    if not subscription.has_unpaid_loan:
        return []
    unpaid = getattr(subscription.subscriber, "unpaid_loans", None)
    if unpaid is None:
        unpaid = Loan.unscoped.filter(subscriber_id=subscription.subscriber_id, repaid_by=None)
    loans = [_with_use_so_far(loan, subscription, now) for loan in unpaid]
    return sorted(loans, key=lambda loan: (loan.id != subscription.loan_id, loan.id))


def _with_use_so_far(loan: Loan, subscription: Subscription, now: datetime) -> Loan:
    loan = copy(loan)
    if loan.id != subscription.loan_id or subscription.lent_until is None:
        return loan
    unused = Span(now, subscription.lent_until).length
    loan.elapsed_seconds = max((loan.span.length - unused) // SECOND, 0)
    loan.used_bytes = _up_to(subscription.used_bytes, loan.quota_bytes)
    loan.used_seconds = _up_to(subscription.used_seconds, loan.online_seconds)
    return loan


def _up_to(used: int, allowance: int | None) -> int:
    return used if allowance is None else min(used, allowance)


def _repaid_by(plan: Plan, loans: Sequence[Loan]) -> Iterator[Loan]:
    """A period repays only what is shorter than itself, so that its buyer is always online."""
    if plan.nominal_length < SHORTEST_REGULAR:
        return
    room = min(plan.nominal_length, SHORTEST_MONTH)
    for loan in loans:
        if loan.days * DAY < room:
            room -= loan.days * DAY
            yield loan


def _owed(loan: Loan, used: int, plan: Plan, allowance: int | None) -> int:
    """Use on lent days costs the new plan no more than those days' share of its own allowance."""
    share = share_of(allowance, loan.days * DAY, plan.nominal_length)
    return 0 if share is None else min(used, share)


def _given_allowances(current: Subscription, loans: Sequence[Loan]) -> tuple[int, int]:
    """With no bought time left, whatever data and online time was not lent was given."""
    loan = next((loan for loan in loans if loan.id == current.loan_id), None)
    lent_bytes, lent_seconds = (loan.quota_bytes, loan.online_seconds) if loan else (0, 0)
    return (
        min((current.quota_bytes or 0) - (lent_bytes or 0), current.bytes_left or 0),
        min((current.online_seconds or 0) - (lent_seconds or 0), current.seconds_left or 0),
    )


def _kept(given: timedelta, current: Subscription, plan: Plan) -> timedelta:
    if not given or not plan.price or current.plan_id == plan.id:
        return given
    assert current.plan
    worth = _price_of_a_second(current.plan) / _price_of_a_second(plan)
    return given_time_kept(given, plan.nominal_length, worth)


def _price_of_a_second(plan: Plan) -> Fraction:
    return Fraction(plan.price, plan.nominal_length // SECOND)


def record_repayments(sales: Sequence[tuple[Subscription, CarryOver, Activation]]) -> None:
    """Store what was used of each loan, and which sale repaid it. The caller saves the rest."""
    loans: list[Loan] = []
    for subscription, carried, activation in sales:
        for loan in carried.repaid:
            loan.repaid_by = activation
        loans += [*carried.repaid, *carried.still_unpaid]
        subscription.has_unpaid_loan = bool(carried.still_unpaid)
    update_rows(loans, *LOAN_COLUMNS)


def record_use_of_lent_days(subscription: Subscription, now: datetime) -> None:
    """Call this before the terms of a loan give way to others, by any road but a sale."""
    if subscription.loan_id:
        update_rows(unpaid_loans(subscription, now), *LOAN_COLUMNS)

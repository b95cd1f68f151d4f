"""Answers FreeRADIUS about a login. It asks before it checks the password, and may ask again after.

An ordinary login is granted by the first answer, which only reads. A refusal's reason and a
voucher wait for the second.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.db.models import F, QuerySet

from activations.models import Service
from cards.logins import redeem_login_card
from core import clock
from core.db import write_transaction
from core.errors import Conflict, NotAllowedNow, NotFound
from core.shared_commits import share
from core.sql import compiled
from core.text import fold
from radius import vouchers
from radius.access import Grant, judge, load_subscribers, place_obstacle
from radius.models import RefusedLogin, Router, Session
from radius.obstacles import Obstacle
from radius.outdated_configuration import note_if_outdated
from radius.packets import LoginRequest
from radius.routers import hear_login, routers_of
from tenants.actors import Actor
from tenants.languages import language_of
from tenants.models import Tenant
from tenants.roles import Action
from wallets.models import Subscriber


@dataclass(frozen=True, slots=True)
class PasswordCheck:
    """The password for FreeRADIUS to check. With no `grant`, it asks again if that was right."""

    password: str
    grant: Grant | None = None


@dataclass(frozen=True, slots=True)
class Rejection:
    obstacle: Obstacle
    language: str


@dataclass(frozen=True, slots=True)
class _Login:
    """A request, with all that the books say about it."""

    tenant: Tenant
    request: LoginRequest
    router: Router | None
    subscriber: Subscriber | None
    online: list[tuple[str, str, bool]]  # each session's device, address and `in_expired_pool`

    @property
    def password(self) -> str:
        return self.subscriber.password if self.subscriber else ""

    @property
    def may_have_password(self) -> bool:
        return bool(self.password) and self.request.has_password(self.password) is not False

    @property
    def may_be_voucher(self) -> bool:
        is_at_hotspot = self.subscriber is None and self.request.service == Service.HOTSPOT
        return is_at_hotspot and vouchers.looks_like_code(self.request.username)


def begin_login(actor: Actor, request: LoginRequest) -> PasswordCheck | Rejection:
    return share(begin_logins, (actor, request), group=actor.tenant.id)


def begin_logins(
    calls: Sequence[tuple[Actor, LoginRequest]],
) -> list[PasswordCheck | Rejection | Exception]:
    """What `begin_login` gives or raises for each of one tenant's calls, in one set of queries."""
    for actor, _request in calls:
        actor.require(Action.SERVE_RADIUS)
    answers: list[PasswordCheck | Rejection | Exception] = []
    for login in _read(calls[0][0].tenant, [request for _actor, request in calls]):
        try:
            _hear(login)
            answers.append(_begin(login))
        except NotFound as unanswered:
            answers.append(unanswered)
    return answers


def _begin(login: _Login) -> PasswordCheck | Rejection:
    if login.password:
        verdict = _judge(login)
        return PasswordCheck(login.password, verdict if isinstance(verdict, Grant) else None)
    if login.may_be_voucher:
        return PasswordCheck(vouchers.code_as_typed(login.request))
    return Rejection(Obstacle.WRONG_PASSWORD, language_of(login.tenant))


def finish_login(actor: Actor, request: LoginRequest, *, was_right: bool) -> Grant | Rejection:
    """The answer once FreeRADIUS has checked the password that `begin_login` gave."""
    login = _read_one(actor, request)
    verdict: Grant | Obstacle = Obstacle.WRONG_PASSWORD
    if was_right and login.may_be_voucher:
        login, verdict = _log_in_by_voucher(login)
    elif was_right and login.may_have_password:
        verdict = _judge(login)
    return verdict if isinstance(verdict, Grant) else _reject(login, verdict)


def _read_one(actor: Actor, request: LoginRequest) -> _Login:
    actor.require(Action.SERVE_RADIUS)
    [login] = _read(actor.tenant, [request])
    _hear(login)
    return login


def _read(tenant: Tenant, requests: Sequence[LoginRequest]) -> list[_Login]:
    """Five queries, however many requests a current configuration sends."""
    origins = [request.origin for request in requests]
    note_if_outdated(tenant, origins)
    routers = routers_of(tenant, origins)
    keys = [fold(request.username) for request in requests]
    named = {s.username_key: s for s in load_subscribers(tenant, "username_key", keys)}
    online = _online(tenant, [subscriber.id for subscriber in named.values()])
    return [
        _Login(tenant, request, router, subscriber, online[subscriber.id] if subscriber else [])
        for request, router, subscriber in zip(requests, routers, map(named.get, keys), strict=True)
    ]


def _online(tenant: Tenant, subscriber_ids: list[int]) -> dict[int, list[tuple[str, str, bool]]]:
    online = defaultdict(list)
    for row in _online_sessions(tenant, subscriber_ids, clock.now()):
        online[row[0]].append(row[1:])
    return online


@compiled
def _online_sessions(
    tenant: Tenant, subscriber_ids: list[int], now: datetime
) -> QuerySet[Any, Any]:
    theirs = Session.of(tenant).filter(Session.online_at(now), subscriber_id__in=subscriber_ids)
    return theirs.values_list("subscriber_id", "device", "address", "in_expired_pool")


def _hear(login: _Login) -> None:
    if login.router:
        hear_login(login.router, login.request, login.password)


def _judge(login: _Login) -> Grant | Obstacle:
    assert login.subscriber
    request = login.request
    verdict = judge(login.tenant, login.subscriber, login.router, request.service, clock.now())
    if isinstance(verdict, Obstacle):
        return verdict
    others = [
        (device, address)
        for device, address, in_expired_pool in login.online
        if device != request.device and in_expired_pool == bool(verdict.expired_pool)
    ]
    if len({device for device, _address in others}) >= verdict.plan.devices:
        return Obstacle.DEVICES
    if any(address == verdict.address for _device, address in others):
        return replace(verdict, address=None)  # another of their devices has it
    return verdict


def _log_in_by_voucher(login: _Login) -> tuple[_Login, Grant | Obstacle]:
    """The verdict, and the login as its walk-in's if the voucher has one."""
    tenant, request = login.tenant, login.request
    card = vouchers.find_voucher(tenant, request)
    if isinstance(card, Obstacle):
        return login, card
    walk_in_id = card.subscriber_id
    if walk_in_id is None:
        if obstacle := place_obstacle(card.plan, login.router, request.service):
            return login, obstacle
        try:
            walk_in_id = redeem_login_card(tenant, card.card_id).id
        except Conflict:  # it was voided, or spent at the counter, since we read it
            return login, Obstacle.VOUCHER_UNUSABLE
        except NotAllowedNow as error:  # its buyer is disabled, or has been sold another plan
            is_disabled = error.reason == "subscriber_disabled"
            return login, Obstacle.DISABLED if is_disabled else Obstacle.VOUCHER_UNUSABLE
    [walk_in] = load_subscribers(tenant, "id", [walk_in_id])
    login = replace(login, subscriber=walk_in, online=_online(tenant, [walk_in_id])[walk_in_id])
    verdict = _judge(login)
    if isinstance(verdict, Obstacle):
        return login, verdict
    vouchers.remember_device(tenant, card.card_id, request.device)
    return login, replace(verdict, by_voucher=True)


def _reject(login: _Login, obstacle: Obstacle) -> Rejection:
    """Keep the refusal for the subscriber's page, and choose the language to tell it in."""
    tenant, request, router, subscriber = (
        login.tenant,
        login.request,
        login.router,
        login.subscriber,
    )
    if subscriber:
        origin = request.origin
        whose = {"tenant_id": tenant.id, "subscriber_id": subscriber.id, "reason": obstacle}
        latest = {
            "router_name": router.name if router else origin.name or origin.address,
            "device": request.device,
            "refused_at": clock.now(),
        }
        with write_transaction():
            if not RefusedLogin.unscoped.filter(**whose).update(count=F("count") + 1, **latest):
                first = RefusedLogin(**whose, **latest)
                RefusedLogin.unscoped.bulk_create([first], ignore_conflicts=True)
    # Their own language would tell a stranger that the username exists.
    reader = None if obstacle == Obstacle.WRONG_PASSWORD else subscriber
    return Rejection(obstacle, language_of(tenant, reader))

"""A voucher's code as a login: how it may be typed, and how guessing is slowed down."""

from contextlib import suppress
from datetime import timedelta
from itertools import product

from cards.codes import LOGIN_CODE_LENGTH, read_login_code
from cards.logins import LoginCard, find_login_card
from core.db import write_transaction
from core.errors import Throttled
from radius.addresses import normalise_device
from radius.models import RejectReason, VoucherDevice
from radius.packets import MAX_TEXT, LoginRequest
from tenants.models import Tenant
from tenants.rate_limits import RateLimit

_WINDOW, _MESSAGE = timedelta(minutes=10), RejectReason.TOO_MANY_GUESSES.label
DEVICE_GUESSES = RateLimit("vouchers.device", max_tries=10, window=_WINDOW, message=_MESSAGE)
ROUTER_GUESSES = RateLimit("vouchers.router", max_tries=100, window=_WINDOW, message=_MESSAGE)


def looks_like_code(username: str) -> bool:
    """Whether the username counts as a voucher's code, even with characters that no code has."""
    has_its_shape = len(username) == LOGIN_CODE_LENGTH and username.isalnum()
    return has_its_shape or bool(read_login_code(username))


def code_in_case_of_password(request: LoginRequest) -> str:
    """The code in the letter case of the password, which FreeRADIUS compares exactly.

    Phones capitalise a username and not a password. CHAP hides the password, so every case is
    tried: there are at most 256.
    """
    username, code = request.username, read_login_code(request.username)
    if code is None or request.matches_password(username) is not False:
        return username
    if (typed := request.pap_password) is not None:
        return typed if read_login_code(typed) == code else username
    spellings = map("".join, product(*({letter, letter.lower()} for letter in code)))
    return next(filter(request.matches_password, spellings), username)


def find_voucher_or_count_guess(tenant: Tenant, request: LoginRequest) -> LoginCard | RejectReason:
    """The voucher whose code is the username. An unknown code counts as a guess."""
    card = find_login_card(tenant, request.username)
    known = VoucherDevice.of(tenant).filter(device=request.device)
    if not (card and known.filter(card_id=card.card_id).exists()):
        # Logins that name no device are limited by their router alone.
        limits = [(DEVICE_GUESSES, request.device)] if request.device else []
        limits.append((ROUTER_GUESSES, request.origin.source))
        if any(limit.is_used_up(tenant.id, who) for limit, who in limits):
            return RejectReason.TOO_MANY_GUESSES
        if card is None:
            with suppress(Throttled):
                for limit, who in limits:
                    limit.spend(tenant.id, who)
    if card is None:
        return RejectReason.WRONG_PASSWORD
    return RejectReason.VOUCHER_UNUSABLE if card.refusal else card


def remember_device(tenant: Tenant, card_id: int, device: str) -> None:
    """Let this device log in with this voucher, however many wrong codes others try."""
    row = {
        "tenant_id": tenant.id,
        "card_id": card_id,
        "device": normalise_device(device[:MAX_TEXT]),
    }
    if not VoucherDevice.unscoped.filter(**row).exists():
        with write_transaction():
            VoucherDevice.unscoped.bulk_create([VoucherDevice(**row)], ignore_conflicts=True)

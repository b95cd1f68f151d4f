"""Finds who paid in a row's texts, and keeps their words apart from the provider's."""

import re

from payments.statements.layouts import BuiltInLayout, RowKind
from payments.statements.reading.movements import Movement

PHONE_AND_NAME = re.compile(r"(\+?[\d*]{9,15}) [-–] (.*)")  # as M-Pesa names a payer
SENDER = re.compile(r"(?i)\bfrom\b[^-:;,(]*")


def complete_payer(movement: Movement, texts: list[str], layout: BuiltInLayout) -> None:
    """Fill in the phone, name and account that have no column of their own."""
    if match := PHONE_AND_NAME.fullmatch(movement.payer_name):
        movement.phone, movement.payer_name = movement.phone or match[1], match[2]
    for text in texts if layout.payer_in_details and movement.amount > 0 else ():
        if match := re.fullmatch(layout.payer_in_details, text):
            movement.account = movement.account or match["account"] or ""
            movement.phone = movement.phone or match["phone"] or ""
            movement.payer_name = movement.payer_name or match["name"]


def providers_words(text: str, movement: Movement, layout: BuiltInLayout) -> str:
    """The part of a description that may say what the row is. A payer can be called anything."""
    is_incoming = movement.amount > 0
    if is_incoming and layout.exact_kinds and movement.kind == RowKind.PAYMENT:
        return ""
    text = f" {text} ".casefold() if text else ""
    for own in filter(None, (movement.payer_name, movement.account if is_incoming else "")):
        text = text.replace(f" {own.casefold()} ", " ")
    return (SENDER.sub("", text) if is_incoming else text).strip()

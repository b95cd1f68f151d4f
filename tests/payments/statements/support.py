from base64 import b64encode
from zoneinfo import ZoneInfo

from core.money import Currency
from payments.statements.layouts import LayoutChoices
from payments.statements.models import StatementRow
from payments.statements.reading.statement import read_statement
from payments.statements.services import reconcile_statement

HEADER = "reference,date,amount,account,currency"


def as_bytes(*lines):
    return lines[0] if isinstance(lines[0], bytes) else "\n".join(lines).encode()


def as_base64(*lines):
    return b64encode(as_bytes(*lines)).decode()


def read(*lines, saved=(), currency="GHS", **choices):
    """As a tenant in Accra, whose clock is UTC, would read it."""
    terms = {"currency": Currency(currency, 2), "zone": ZoneInfo("Africa/Accra"), "saved": saved}
    return read_statement(as_bytes(*lines), choices=LayoutChoices(**choices), **terms)


def payments(statement):
    return [(p.reference, p.amount, p.account, doubt(p)) for p in statement.payments]


def doubt(payment):
    return payment.doubt.reason if payment.doubt else ""


def doubts(statement):
    return [doubt(payment) for payment in statement.payments]


def run(world, *rows, header=HEADER, by=None, **terms):
    """A plain statement. Its currency column is left empty unless a row fills it."""
    return reconcile_statement(world.actor(by), as_bytes(header, *rows), **terms)


def lists(result):
    return {name: [f.reference for f in found] for name, found in result.lists.items() if found}


def a_waiting_row(world, reference="W1", amount="40", account="nobody", day="2025-05-20"):
    quoted = ['"' + text.replace('"', '""') + '"' for text in (reference, day, amount, account)]
    [finding] = run(world, ",".join(quoted), apply=True).needs_review
    return StatementRow.of(world.tenant).get(id=finding.row_id)

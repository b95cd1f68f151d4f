"""The codes under which the general ledger is exported to an accounting package."""

from django.utils.translation import gettext as _

from books.models import AccountCode
from books.reports import accounts
from core.db import write_transaction
from core.errors import Invalid
from core.validation import assign_and_validate
from tenants import audit
from tenants.actors import Actor
from tenants.models import Tenant
from tenants.roles import Action


def account_codes(tenant: Tenant) -> dict[str, str]:
    """Every account's code, in the order of the chart."""
    chosen = dict(AccountCode.of(tenant).values_list("account", "code"))
    money = set(accounts.money_accounts(tenant))
    return {
        account: chosen.get(account, accounts.chart_entry(account).code)
        for account in accounts.in_chart_order(money)
    }


def set_account_codes(actor: Actor, codes: dict[str, str]) -> None:
    """Change the codes that are given. An empty one goes back to its default."""
    actor.require(Action.MANAGE)
    with write_transaction():
        tenant = actor.tenant.locked()
        before = account_codes(tenant)
        changed = {}
        for account, typed in codes.items():
            if account not in before:
                raise Invalid.field(account, _("There is no such account."))
            code = typed.strip() or accounts.chart_entry(account).code
            if code != before[account]:
                row = AccountCode.of(tenant).filter(account=account).first()
                row = row or AccountCode(tenant=tenant, account=account)
                assign_and_validate(row, {"code": code})
                row.save()
                changed[account] = f"{before[account]} → {code}"
        if changed:
            audit.record(actor, "account_codes.changed", tenant, **changed)

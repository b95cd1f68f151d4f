"""What became of a checkout's money when it did not buy its plan."""

from django.utils.translation import gettext as _

from activations.models import Activation
from activations.queries import quote
from core.errors import DomainError, InsufficientFunds
from payments.models import Payment
from payments.providers.amounts import amount_to_ask, payable_amount
from payments.providers.models import Checkout
from tenants.actors import Actor
from tenants.wording import money_text
from wallets.models import Wallet


def why_nothing_was_bought(checkout: Checkout, payment: Payment, refusal: DomainError) -> str:
    """For staff. A refusal's own words would say that no money moved."""
    currency, settled = checkout.tenant.currency, debt_settled_by(payment)
    if not settled:
        money = _("The money stays in the wallet.")
    elif settled < payment.amount:
        money = _("%(debt)s settled a debt, and the rest stays in the wallet.")
    else:
        money = _("%(debt)s settled a debt.")
    if isinstance(refusal, InsufficientFunds):
        why = _("The plan needs %(missing)s more.")
    elif refusal.reason == "plan_retired":
        why = _("The plan has been retired.")
    elif refusal.reason == "subscription_limit":
        why = _("This subscription cannot be extended further.")
    else:
        why = _("The plan was not bought, since another is running.")
    figures = {"debt": settled, "missing": shortfall(checkout)}
    return f"{money} {why}" % {name: money_text(currency, n) for name, n in figures.items()}


def debt_settled_by(payment: Payment) -> int:
    """How much of a payment went to what its wallet owed."""
    line = payment.line
    if line is None or line.destination_balance is None:
        return 0
    return min(max(line.amount - line.destination_balance, 0), line.amount)


def shortfall(checkout: Checkout) -> int:
    """What is still missing for the plan of a checkout that was paid, if money is all it lacks."""
    plan, payment, subscriber_id = checkout.plan, checkout.payment, checkout.subscriber_id
    if not (plan and payment and subscriber_id) or payment.subscriber_id != subscriber_id:
        return 0
    tenant = checkout.tenant
    bought_since = Activation.of(tenant).filter(
        subscriber_id=subscriber_id, created_at__gte=payment.created_at
    )
    if checkout.is_renewal or checkout.voucher_id or bought_since.exists():
        return 0
    if checkout.browser:
        balance = Wallet.of(tenant).get(subscriber_id=subscriber_id).balance
        lacking = (checkout.price or 0) - balance
        return payable_amount(checkout.provider, lacking) if lacking > 0 else 0
    offer = quote(Actor.system(tenant), subscriber_id=subscriber_id, plan_id=plan.id)
    if plan.retired or (offer.replaces and not checkout.replace_plan):
        return 0
    return amount_to_ask(checkout.provider, offer, with_credit=checkout.credit_unused)

"""Many ordinary redemptions in one transaction, for `core.shared_commits`.

An ordinary one has a new key, spends a balance card and is not refused. Any other is left
untouched, for `make_redemption`.
"""

from collections.abc import Sequence
from contextlib import suppress

from cards.guesses import are_past_a_limit
from cards.models import Redemption, State
from cards.queries import cards_with, refusal_of
from cards.services import Redeeming, Spent, lock_cards, record_redemptions
from core.errors import DomainError
from core.once import Intent, Outcome, commit_together, outcomes_or_alone, records_of
from core.rows import update_rows
from core.shared_commits import Alone
from tenants.actors import Actor
from wallets.ledger import draft_line, lock_wallets, post_lines
from wallets.models import Account, Kind

Calls = Sequence[tuple[Actor, Redeeming]]


def redeem_together(calls: Calls) -> list[Outcome[Redemption] | Alone]:
    """Redemptions by any managers of one tenant."""
    card_ids = cards_with(calls[0][0].tenant, [asked.code for _actor, asked in calls])
    intents = [asked.intent(actor, n) for (actor, asked), n in zip(calls, card_ids, strict=True)]
    return commit_together(Redemption, intents, lambda: _redeem_all(calls, intents, card_ids))


def _redeem_all(
    calls: Calls, intents: list[Intent], card_ids: list[int | None]
) -> list[Outcome[Redemption] | Alone]:
    first_actor, subscribers = calls[0][0], {asked.subscriber_id for _actor, asked in calls}
    locked = lock_wallets(first_actor, subscribers=subscribers)
    keys = set(records_of(Redemption, intents))
    is_limited = are_past_a_limit([(actor, asked.subscriber_id) for actor, asked in calls])
    cards = {card.id: card for card in lock_cards(first_actor.tenant, set(filter(None, card_ids)))}

    spent: dict[int, Spent] = {}
    guessers = set()  # whose unknown code must be counted before their next is tried
    for place, (actor, asked) in enumerate(calls):
        intent, card = intents[place], cards.get(card_ids[place] or 0)
        if card is None:
            guessers.add(actor.manager_id)
        if card is None or is_limited[place] or actor.manager_id in guessers:
            continue
        if intent.key in keys or asked.subscriber_id not in subscribers:
            continue
        if card.batch.plan_id or not card.batch.value or refusal_of(card):
            continue
        locked.actor = actor  # each is judged by its own caller's rights
        with suppress(DomainError):
            wallet, leg = locked.subscriber(asked.subscriber_id), intent.leg("wallet")
            line = draft_line(leg, Kind.REDEEM, Account.CARDS_OUTSTANDING, wallet, card.batch.value)
            spent[place], card.state = Spent(intent, wallet, card, line), State.USED
            keys.add(intent.key)
            subscribers.remove(asked.subscriber_id)  # each record holds the balance that it left
    update_rows([each.card for each in spent.values()], "state")
    post_lines([each.line for each in spent.values() if each.line])
    records = record_redemptions(first_actor.tenant, list(spent.values()))
    return outcomes_or_alone(len(calls), spent, records)

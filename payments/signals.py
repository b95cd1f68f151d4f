"""How payments talk to the apps above them. Each is sent inside the payment's transaction.

Those that take a list are sent once for a whole batch, so a receiver can use one query.
"""

from django.dispatch import Signal

# (tenant, codes). A receiver returns {code: subscriber's id} for the codes that it gave out. Each
# code is an account's letters and digits. A preview asks too, so a receiver must only read.
# Where only the payment will make the subscriber, it gives a `payees.FutureSubscriber` instead.
find_account_codes = Signal()

# (actor, payments). These are new, whatever their status.
payments_recorded = Signal()

# (actor, payments). These were just credited to subscribers, whose wallets are locked. A receiver
# may buy something with one, and returns the ids of those that must do nothing about renewal.
spend_payments = Signal()

# (actor, payment). A person is recording or undoing a return. A receiver raises to refuse, where
# the provider reports returns by itself and they would otherwise count twice.
returning_by_hand = Signal()

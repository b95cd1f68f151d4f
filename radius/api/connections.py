"""Whether a subscriber can connect and what they must pay, and who has paid and cannot."""

from django.db.models import QuerySet
from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from radius.connections import Connection, Reason, State, connection_of, connections_shown_to
from radius.paid_offline import paid_offline
from tenants.roles import Action
from wallets.models import Subscriber
from web.api.fields import AmountField
from web.api.generics import ApiListView
from web.api.serializers import OutputSerializer
from web.api.views import ApiCall, ApiView, operation


class ConnectionSerializer(OutputSerializer):
    state = serializers.CharField(help_text=", ".join(State.values))
    reason = serializers.CharField(
        allow_null=True,
        help_text=f"Why they are refused, or what may be in the way: {', '.join(Reason.values)}",
    )
    to_pay = AmountField(
        allow_null=True,
        help_text="What must come in for their next period. Null if no money would renew them.",
    )
    pay_url = serializers.CharField(
        allow_null=True, help_text="Null while the portal is off, and for an auditor."
    )


class PaidOfflineSerializer(ConnectionSerializer):
    user_id = serializers.IntegerField(source="subscriber.id")
    username = serializers.CharField(source="subscriber.username")
    full_name = serializers.CharField(source="subscriber.full_name")
    phone = serializers.CharField(source="subscriber.phone")
    balance = AmountField(source="subscriber.wallet.balance")

    class Meta:
        model = Subscriber


class UserConnectionView(ApiView):
    @operation(Action.READ, responses={200: ConnectionSerializer})
    def get(self, call: ApiCall, user_id: int) -> HttpResponse:
        """Whether they can connect, why not, and what they must pay."""
        return call.respond(ConnectionSerializer, connection_of(call.actor, user_id))


class PaidOfflineView(ApiListView):
    """Those who are refused, although money has come for them or their wallet covers renewal."""

    read_action = Action.READ
    serializer_class = PaidOfflineSerializer

    def get_queryset(self) -> QuerySet[Subscriber]:
        return paid_offline(self.call.actor).only("id")

    def prepare_page(self, rows: list[Subscriber]) -> list[Connection]:
        connections = connections_shown_to(self.call.actor, [row.id for row in rows])
        return [connections[row.id] for row in rows]


urlpatterns = [
    path("users/<id:user_id>/connection", UserConnectionView.as_view()),
    path("subscriptions/paid-offline", PaidOfflineView.as_view()),
]

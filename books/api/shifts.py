"""Closes a drawer, and lists the shifts that were closed."""

from django.db.models import QuerySet
from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from books import results, shifts
from books.drawers import find_shift, shifts_with_corrections
from books.models import Shift
from tenants.roles import Action
from web.api.fields import AmountField, InstantField
from web.api.generics import ApiListView
from web.api.serializers import KeyedSerializer, OutputSerializer
from web.api.views import ApiCall, ApiView, operation
from web.api.wire import json_response


class ShiftClosingSerializer(KeyedSerializer):
    counted = AmountField(allow_zero=True, help_text="The cash in the drawer, less any float.")


class ShiftSerializer(OutputSerializer):
    shift_id = serializers.IntegerField(source="id")
    manager_id = serializers.IntegerField(source="actor_id", allow_null=True)
    expected = AmountField()
    counted = AmountField()
    difference = AmountField(help_text="Counted less expected, as it was at the close.")
    corrected = AmountField(help_text="What mistakes that were mended since add to it.")
    note = serializers.CharField()
    opened_at = InstantField(allow_null=True)
    closed_at = InstantField(source="created_at")


class CloseShiftView(ApiView):
    @operation(
        Action.CLOSE_SHIFTS, body=ShiftClosingSerializer, responses={200: results.ShiftResult}
    )
    def post(self, call: ApiCall) -> HttpResponse:
        """Close the caller's drawer, and post the difference."""
        outcome = shifts.close_shift(call.actor, **call.data)
        return json_response(results.shift_result(call.currency, outcome), replay=outcome.replay)


class ShiftsView(ApiListView):
    read_action = Action.READ
    serializer_class = ShiftSerializer

    def get_queryset(self) -> QuerySet[Shift]:
        return shifts_with_corrections(self.call.actor)


class OneShiftView(ApiView):
    @operation(Action.READ, responses={200: ShiftSerializer})
    def get(self, call: ApiCall, shift_id: int) -> HttpResponse:
        return call.respond(ShiftSerializer, find_shift(call.actor, shift_id))


urlpatterns = [
    path("shifts", ShiftsView.as_view()),
    path("shifts/close", CloseShiftView.as_view()),
    path("shifts/<id:shift_id>", OneShiftView.as_view()),
]

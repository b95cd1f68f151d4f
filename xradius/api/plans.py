"""Plans."""

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from activations import models
from activations.plans import add_plan, edit_plan
from tenants.roles import Action
from xradius.api.endpoint import Call, Endpoint, operation
from xradius.api.paging import Paged
from xradius.api.schema import Page
from xradius.api.shapes import Amount, Shape, Shown, Whole


class PlanDetails(Shape):
    name = serializers.CharField(max_length=100)
    price = Amount(allow_zero=True)
    duration = Whole()
    duration_unit = serializers.ChoiceField(models.Unit.values)
    quota_bytes = Whole(max_value=models.MAX_PLAN_QUOTA_BYTES, required=False, allow_null=True)
    download_kbps = Whole(max_value=models.MAX_SPEED_KBPS, required=False, allow_null=True)
    upload_kbps = Whole(max_value=models.MAX_SPEED_KBPS, required=False, allow_null=True)
    devices = Whole(max_value=models.MAX_DEVICES, required=False)
    retired = serializers.BooleanField(required=False)


class Plan(Shown, PlanDetails):
    id = serializers.IntegerField()


class Plans(Endpoint):
    @operation(Action.READ, query=Paged, answers={200: Page(Plan)})
    def get(self, call: Call) -> HttpResponse:
        return call.page(Plan, models.Plan.visible_to(call.actor))

    @operation(Action.MANAGE, body=PlanDetails, answers={201: Plan})
    def post(self, call: Call) -> HttpResponse:
        return call.one(Plan, add_plan(call.actor, **call.data), 201)


class OnePlan(Endpoint):
    @operation(Action.READ, answers={200: Plan})
    def get(self, call: Call, plan_id: int) -> HttpResponse:
        return call.one(Plan, models.Plan.find(call.actor, plan_id))

    @operation(Action.MANAGE, body=PlanDetails, answers={200: Plan})
    def patch(self, call: Call, plan_id: int) -> HttpResponse:
        """Once a plan is sold or put on cards, only `name`, `price` and `retired` change."""
        return call.one(Plan, edit_plan(call.actor, plan_id, **call.data))


urlpatterns = [
    path("plans", Plans.as_view()),
    path("plans/<id:plan_id>", OnePlan.as_view()),
]

"""What a Django team would otherwise build: django-hordak behind a plain DRF view.

It has `startproject`'s middleware, DRF's token authentication, and a key table. Its connections are
kept open, and it is spared the check for funds, which in hordak is a sum over the account's legs.

    python manage.py RESELLERS SUBSCRIBERS    sets the database up, and prints tokens and ids
    gunicorn manage:application               serves it
"""

import json
import os
import sys
from typing import Any

import dj_database_url
from django.conf import settings
from django.core.wsgi import get_wsgi_application

settings.configure(
    SECRET_KEY="a benchmark on loopback",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    DATABASES={"default": dj_database_url.parse(os.environ["DATABASE_URL"], conn_max_age=None)},
    INSTALLED_APPS=[
        *(f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions", "messages")),
        *("rest_framework", "rest_framework.authtoken", "mptt", "hordak"),
    ],
    MIDDLEWARE=[
        "django.middleware.security.SecurityMiddleware",
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        "django.middleware.clickjacking.XFrameOptionsMiddleware",
    ],
    DEFAULT_CURRENCY="USD",
    CURRENCIES=["USD"],
)
application = get_wsgi_application()

# Models can be imported only once Django is set up.
# ruff: noqa: E402
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import IntegrityError, connection, models, transaction
from django.urls import path
from djmoney.money import Money
from hordak.models import Account
from rest_framework import serializers
from rest_framework.authentication import TokenAuthentication
from rest_framework.authtoken.models import Token
from rest_framework.permissions import IsAuthenticated
from rest_framework.response import Response
from rest_framework.views import APIView


class Key(models.Model):
    key = models.CharField(max_length=255, primary_key=True)
    transaction_id = models.BigIntegerField()

    class Meta:
        app_label = "reference"


class DepositSerializer(serializers.Serializer):
    request_id = serializers.CharField(max_length=255)
    amount = serializers.DecimalField(max_digits=13, decimal_places=2)


class Deposit(APIView):
    authentication_classes = [TokenAuthentication]
    permission_classes = [IsAuthenticated]

    def post(self, request: Any, account_id: int) -> Response:
        body = DepositSerializer(data=request.data)
        body.is_valid(raise_exception=True)
        key, amount = body.validated_data["request_id"], body.validated_data["amount"]
        try:
            with transaction.atomic():
                source = Account.objects.get(id=request.user.id)  # made in step with the users
                made = source.transfer_to(Account.objects.get(id=account_id), Money(amount, "USD"))
                Key.objects.create(key=key, transaction_id=made.id)
        except IntegrityError:
            return Response({"id": Key.objects.get(key=key).transaction_id, "replay": True})
        return Response({"id": made.id, "replay": False})


urlpatterns = [path("api/v1/users/<int:account_id>/deposit", Deposit.as_view())]


def set_up(resellers: int, subscribers: int) -> None:
    call_command("migrate", verbosity=0)
    with connection.schema_editor() as editor:
        editor.create_model(Key)
    accounts = [
        Account.objects.create(name=f"account {n}", type="LI", currencies=["USD"]).id
        for n in range(resellers + subscribers)
    ]
    users = [User.objects.create(id=n, username=f"reseller{n}") for n in accounts[:resellers]]
    tokens = [Token.objects.create(user=user).key for user in users]
    print(json.dumps({"tokens": tokens, "subscribers": accounts[resellers:]}))


if __name__ == "__main__":
    set_up(*map(int, sys.argv[1:]))

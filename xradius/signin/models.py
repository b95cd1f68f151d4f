from django.db import models

from core import clock
from core.sealing import SealedField
from tenants.models import Manager, TenantOwned


class Authenticator(TenantOwned):
    """A manager's TOTP app. django-otp's own table would keep its secret in clear."""

    manager = models.OneToOneField(Manager, models.PROTECT, related_name="+")
    secret = SealedField(purpose="totp secret")  # base 32
    last_step = models.BigIntegerField()  # of the last code accepted, so that none works twice
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        db_table = "authenticators"

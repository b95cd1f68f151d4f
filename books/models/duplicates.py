from django.db import models

from core import clock
from tenants.models import TenantOwned
from wallets.models import Line


class Dismissal(TenantOwned):
    """An owner's word that a deposit which looked like a duplicate is a payment of its own."""

    line = models.OneToOneField(Line, models.PROTECT, related_name="dismissal")
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        db_table = "duplicate_dismissals"
        indexes = [models.Index(fields=["tenant", "id"], name="dismissal_order")]

from django.db import models

from core.jobs import Job
from tenants.models import TenantOwned


class Reconciliation(TenantOwned, Job):
    """A tenant's last check of its books, and the job of making the next."""

    asked_at = models.DateTimeField(null=True)  # while somebody waits for a check
    checked_at = models.DateTimeField(null=True)
    findings = models.JSONField(default=list)

    class Meta:
        db_table = "reconciliations"
        constraints = [models.UniqueConstraint(fields=["tenant"], name="reconciliation_tenant")]

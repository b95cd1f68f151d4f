from django.db import models

from tenants.models import Tenant, TenantOwned
from wallets.models import Line


class Chain(TenantOwned):
    """How far a tenant's lines have been chained. Its row is the lock for adding to the chain."""

    # Every line up to this id has its link, and no further one can commit below it.
    settled_id = models.BigIntegerField(default=0)
    # The next value of `settled_id`, once these database transactions have ended.
    awaited_id = models.BigIntegerField(default=0)
    awaited_transactions = models.JSONField(default=list)
    # Lines up to this id were booked by a release that had no shifts, and are in no drawer.
    last_id_before_shifts = models.BigIntegerField(default=0)

    class Meta:
        db_table = "journal_chains"
        constraints = [models.UniqueConstraint(fields=["tenant"], name="chain_tenant")]


class Link(TenantOwned):
    """A line's position in the feed, and a digest of that line and of all before it."""

    # Constraints would lock the tenant and the line for each link. `reconcile` checks both.
    tenant = models.ForeignKey(
        Tenant, models.PROTECT, related_name="+", db_index=False, db_constraint=False
    )
    position = models.BigIntegerField()
    line = models.OneToOneField(Line, models.DO_NOTHING, related_name="link", db_constraint=False)
    digest = models.CharField(max_length=64)

    append_only = True

    class Meta:
        db_table = "journal_links"
        constraints = [models.UniqueConstraint(fields=["tenant", "position"], name="link_position")]

    @property
    def seal(self) -> str:
        return f"{self.position}-{self.digest}"


class SeriesStart(TenantOwned):
    """How long the chain was when a restored tenant was resumed under a new series."""

    series = models.PositiveIntegerField()
    position = models.BigIntegerField()

    append_only = True

    class Meta:
        db_table = "series_starts"
        constraints = [models.UniqueConstraint(fields=["tenant", "series"], name="series_start")]

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from cards.codes import serial_of
from cards.models import Batch
from core.jobs import Job
from tenants.models import Manager, TenantOwned


class PrintFormat(models.TextChoices):
    PDF = "pdf", _("PDF of vouchers, ready to cut")
    CSV = "csv", _("CSV, for a print shop or a spreadsheet")


class Printout(TenantOwned, Job):
    """A short-lived file of a batch's codes, and the job of making it. No backup holds it.

    The file is in the row, so it commits with the job's result and goes when the row does.
    """

    batch = models.ForeignKey(Batch, models.PROTECT, "+", db_index=False)
    manager = models.ForeignKey(Manager, models.PROTECT, "+")
    format = models.CharField(max_length=3, choices=PrintFormat)
    first_position = models.PositiveIntegerField()
    last_position = models.PositiveIntegerField()
    count = models.PositiveIntegerField(null=True)  # of cards in the file; null until it is made
    sealed_file = models.BinaryField(default=b"")
    expires_at = models.DateTimeField()

    class Meta:
        db_table = "printouts"
        verbose_name = _("file")
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="printout_due")
        ]

    @property
    def serials(self) -> tuple[str, str]:
        first, last = self.first_position, self.last_position
        return serial_of(self.batch_id, first), serial_of(self.batch_id, last)

from typing import Self

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from books.models import OrderedFile
from core.sealing import SealedField
from tenants.actors import Actor
from tenants.roles import Action


class Backup(OrderedFile):
    encrypted = models.BooleanField(default=False)  # with a passphrase
    passphrase = SealedField(purpose="backup passphrase", blank=True, default="")  # until made

    keeps_newest = True
    most_kept = 10

    class Meta:
        db_table = "backups"
        verbose_name = _("backup")
        constraints = [
            models.UniqueConstraint(fields=["tenant", "request_id"], name="backup_request_id")
        ]
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="backup_due")
        ]

    def __str__(self) -> str:
        return f"backup-{self.id}"

    @property
    def extension(self) -> str:
        return "jsonl.gz.age" if self.encrypted else "jsonl.gz"

    @classmethod
    def visible_to(cls, actor: Actor) -> models.QuerySet[Self]:
        rows = cls.of(actor.tenant)
        return rows if actor.may(Action.READ_SECRETS) else rows.none()

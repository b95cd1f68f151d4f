"""The audit log's one way in."""

import json
from typing import Any

from django.db import models

from tenants.actors import Actor
from tenants.models import AuditEntry

SECRET_FIELDS = {"password"}


def record(actor: Actor, action: str, subject: models.Model, /, **details: Any) -> None:
    """Log `action`, such as `token.created`, in the transaction of the change itself."""
    shown = {name: "changed" if name in SECRET_FIELDS else value for name, value in details.items()}
    AuditEntry.unscoped.create(
        tenant_id=actor.tenant.id,
        actor_id=actor.manager_id,
        channel=actor.channel,
        action=action,
        subject_type=subject._meta.model_name or "",
        subject_id=subject.pk,
        subject=str(subject),
        details=json.loads(json.dumps(shown, default=str)),
    )

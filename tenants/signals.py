"""What happens to a tenant, for the apps above. Each is sent inside the event's own transaction."""

from django.dispatch import Signal

# Owners should look at something. Arguments: tenant, reason ("findings" or "backup_failed"), and
# record_id, the id of the check or the backup.
attention_needed = Signal()

# A manager was given a new password. Argument: manager.
password_set = Signal()

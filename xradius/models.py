from django.db import models


class WorkerHeartbeat(models.Model):
    """The latest sign of life of one worker process."""

    worker_id = models.CharField(max_length=32, unique=True)  # random, and new at each start
    first_at = models.DateTimeField()
    last_at = models.DateTimeField()
    stalled_tasks = models.JSONField(default=list)  # the names of those that fail or do not finish

    left_out_of_backups = "it is about this installation's processes"

    class Meta:
        db_table = "worker_heartbeats"

    def __str__(self) -> str:
        return self.worker_id

from django.apps import apps

from core.jobs import job_models, recover_from_clock_jump
from core.statistics import analyse_outgrown
from core.tasks import periodic_task


@periodic_task(idle_seconds=15)
def recover_schedules() -> bool:
    for model in job_models():
        recover_from_clock_jump(model)
    return False


@periodic_task(idle_seconds=1)
def analyse_growing_tables() -> bool:
    analyse_outgrown(apps.get_models())
    return False

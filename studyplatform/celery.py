import os
import sys

from celery import Celery
from django.conf import settings

# Celery puts the working directory first on the path, where a user's own scripts would shadow packages.
_path = list(sys.path)
app = Celery("studyplatform")
app.set_default()
sys.path[:] = _path

USES_EMBEDDED_BROKER = not os.environ.get("CELERY_BROKER_URL")
if USES_EMBEDDED_BROKER:
    app.conf.update(
        broker_url=f"sqlite:///{settings.DATA_DIR / 'broker.sqlite3'}",
        broker_transport="studyplatform.broker:Transport",
        broker_transport_options={"connect_args": {"timeout": 30}},
        worker_enable_remote_control=False,
    )

_SECONDS_BETWEEN = {
    "sweep_jobs": settings.JOB_LEASE_SECONDS / 4,
    "deliver": 10,
    "apply_retention": 60,
    "report_full_studies": 30,
    "watch_experiments": 30,
}
app.conf.update(
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    beat_schedule={
        name: {"task": f"studyplatform.{name}", "schedule": seconds, "options": {"expires": 4 * seconds}}
        for name, seconds in _SECONDS_BETWEEN.items()
    },
)

"""The Celery app: its broker, and the schedule of periodic tasks."""

import os
import sys

from celery import Celery, signals
from django.conf import settings

from core.background.lanes import Lane

# Celery puts the working directory first on the path, where a user's own scripts would shadow packages.
_path = list(sys.path)
app = Celery("studyplatform")
app.set_default()
sys.path[:] = _path

USES_EMBEDDED_BROKER = not os.environ.get("CELERY_BROKER_URL")
if USES_EMBEDDED_BROKER:
    app.conf.update(
        broker_url=f"sqlite:///{settings.DATA_DIR / 'broker.sqlite3'}",
        broker_transport="studyplatform.ops.broker:Transport",
        broker_transport_options={"connect_args": {"timeout": 30}},
        worker_enable_remote_control=False,
    )
else:
    # A broker that is down must not keep a researcher's request waiting: the sweeper sends the job later.
    app.conf.broker_transport_options = {
        "max_retries": 0,
        "socket_connect_timeout": 2,
        "socket_keepalive": True,
    }


@signals.setup_logging.connect
def _keep_our_logging(**_: object) -> None:
    """Do nothing. Celery leaves the logging handlers alone if this signal has a receiver."""


_PERIOD_SECONDS = {
    "sweep_jobs": min(15, settings.JOB_LEASE_SECONDS / 4),
    "deliver": 10,
    "send_password_resets": 60,
    "apply_retention": 60,
    "report_full_studies": 30,
    "watch_experiments": 30,
}
app.conf.update(
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_default_queue=Lane.PERIODIC.value,  # a job is sent to the lane of its kind
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    beat_schedule={
        name: {"task": f"studyplatform.{name}", "schedule": seconds, "options": {"expires": 4 * seconds}}
        for name, seconds in _PERIOD_SECONDS.items()
    },
)

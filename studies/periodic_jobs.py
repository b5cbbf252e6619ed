"""The Celery tasks that the scheduler sends by the clock."""

from celery import shared_task

from studies.deliveries import queue
from studies.rights import retention

_deliver = shared_task(name="studyplatform.deliver")(queue.run_due)
_apply_retention = shared_task(name="studyplatform.apply_retention")(retention.apply_retention)

from django.apps import AppConfig


class ExperimentsConfig(AppConfig):
    name = label = "experiments"

    def ready(self) -> None:
        from core import lanes
        from core.jobs import JOB_KINDS
        from experiments import lifecycle

        JOB_KINDS.add("start_experiment", lifecycle.start_job)
        lanes.assign(lanes.Lane.SHORT, "start_experiment")

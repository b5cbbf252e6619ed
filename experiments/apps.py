from django.apps import AppConfig


class ExperimentsConfig(AppConfig):
    name = label = "experiments"

    def ready(self) -> None:
        from core import lanes, ledger
        from core.jobs import JOB_KINDS
        from experiments import forgetting, lifecycle

        JOB_KINDS.add("start_experiment", lifecycle.start_job)
        lanes.assign(lanes.Lane.SHORT, "start_experiment")
        ledger.REPLAYS.add("forgotten users", forgetting.forget_again)

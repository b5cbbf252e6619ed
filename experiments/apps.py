from django.apps import AppConfig


class ExperimentsConfig(AppConfig):
    name = label = "experiments"

    def ready(self) -> None:
        from core.background import lanes
        from core.background.jobs import JOB_KINDS
        from core.backups import ledger
        from experiments import forgetting, lifecycle

        JOB_KINDS.add("start_experiment", lifecycle.start_job)
        lanes.assign(lanes.Lane.SHORT, "start_experiment")
        ledger.REPLAYS.add("forgotten users", forgetting.forget_again)

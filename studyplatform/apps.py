from django.apps import AppConfig


class PlatformConfig(AppConfig):
    name = label = "studyplatform"

    def ready(self) -> None:
        from core.jobs import JOB_KINDS
        from studyplatform import celery  # noqa: F401 - makes it the app that jobs are sent through
        from studyplatform.simulation import run

        JOB_KINDS.add("simulate", run.simulate_job)

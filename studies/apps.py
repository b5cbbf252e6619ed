from django.apps import AppConfig


class StudiesConfig(AppConfig):
    name = label = "studies"

    def ready(self) -> None:
        from core.jobs import JOB_KINDS
        from studies import chores, publishing  # noqa: F401 - importing chores registers its tasks
        from studies.steps import base, choose, elicit, reading

        JOB_KINDS.add("publish", publishing.publish_job)
        for kind in (*reading.KINDS, elicit.ElicitStep, choose.ChooseStep):
            base.register(kind)

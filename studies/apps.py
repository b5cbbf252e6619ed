from django.apps import AppConfig


class StudiesConfig(AppConfig):
    name = label = "studies"

    def ready(self) -> None:
        from core.jobs import JOB_KINDS
        from studies import publishing
        from studies.steps import base, choose, elicit, reading

        JOB_KINDS.add("publish", publishing.publish_job)
        for kind in (reading.TextStep, reading.ConsentStep, elicit.ElicitStep, choose.ChooseStep):
            base.register(kind)

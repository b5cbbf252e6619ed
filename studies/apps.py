from django.apps import AppConfig


class StudiesConfig(AppConfig):
    name = label = "studies"

    def ready(self) -> None:
        from core.background import lanes
        from core.background.jobs import JOB_KINDS
        from studies import periodic_jobs  # noqa: F401 - importing chores registers its tasks
        from studies.previews import views as trying
        from studies.steps import base, choose, elicit, judging, prototype, reading, reveal
        from studies.versioning import publishing

        JOB_KINDS.add("publish", publishing.publish_job)
        JOB_KINDS.add("fit_draft", trying.fit_job)
        JOB_KINDS.add("prepare_draft", trying.prepare_job)
        lanes.assign(lanes.Lane.SHORT, "publish", "fit_draft", "prepare_draft")
        tasks = (
            choose.ChooseStep,
            judging.RateStep,
            judging.RankStep,
            reveal.RevealStep,
            prototype.PrototypeStep,
        )
        for kind in (*reading.KINDS, elicit.ElicitStep, *tasks):
            base.register(kind)

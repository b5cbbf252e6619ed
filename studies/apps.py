from django.apps import AppConfig


class StudiesConfig(AppConfig):
    name = label = "studies"

    def ready(self) -> None:
        from core.background import lanes
        from core.background.jobs import JOB_KINDS
        from studies import periodic_jobs  # noqa: F401 - importing it registers its tasks
        from studies.previews import preview_jobs
        from studies.versioning import publishing

        JOB_KINDS.add("publish", publishing.publish_job)
        JOB_KINDS.add("fit_draft", preview_jobs.fit_job)
        JOB_KINDS.add("prepare_draft", preview_jobs.prepare_job)
        lanes.assign(lanes.Lane.SHORT, "publish", "fit_draft", "prepare_draft")

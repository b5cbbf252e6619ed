from django.apps import AppConfig


class PlatformConfig(AppConfig):
    name = label = "studyplatform"

    def ready(self) -> None:
        from core.accounts import password_reset  # noqa: F401 - importing it registers its task
        from core.background.jobs import JOB_KINDS
        from studyplatform import (
            celery,  # noqa: F401 - makes it the app that jobs are sent through
            plugin_types,
        )
        from studyplatform.launch import job as launch
        from studyplatform.simulation import rehearsal

        plugin_types.load()
        JOB_KINDS.add("rehearse", rehearsal.run)
        JOB_KINDS.add("launch_check", launch.run)

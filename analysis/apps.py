from django.apps import AppConfig


class AnalysisConfig(AppConfig):
    name = label = "analysis"

    def ready(self) -> None:
        from analysis import outputs
        from analysis.uploaded import storage
        from core.jobs import JOB_KINDS
        from studies.rights.erasure import COPIES

        JOB_KINDS.add("make_output", outputs.make)
        JOB_KINDS.add("analyse_table", storage.make)
        COPIES.add("outputs", outputs.erase_copies)

from django.apps import AppConfig


class CataloguesConfig(AppConfig):
    name = label = "catalogues"

    def ready(self) -> None:
        from catalogues import jobs
        from catalogues.recommenders import load_plugins
        from core.background.jobs import JOB_KINDS

        JOB_KINDS.add("import_catalogue", jobs.import_catalogue)
        load_plugins()

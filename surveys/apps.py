from django.apps import AppConfig


class SurveysConfig(AppConfig):
    name = label = "surveys"

    def ready(self) -> None:
        from core.registry import import_modules
        from surveys import library  # noqa: F401 - importing the library fills it

        import_modules("surveys.questions")
        import_modules("surveys.steps")

from django.apps import AppConfig


class SurveysConfig(AppConfig):
    name = label = "surveys"

    def ready(self) -> None:
        from surveys import library  # noqa: F401 - importing the library fills it

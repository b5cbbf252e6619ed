from django.apps import AppConfig


class SurveysConfig(AppConfig):
    name = label = "surveys"

    def ready(self) -> None:
        from studies.steps.base import register
        from surveys import comparison, library, step  # noqa: F401 - importing the library fills it

        register(step.SurveyStep)
        register(comparison.CompareStep)

from django.apps import AppConfig


class CoreConfig(AppConfig):
    name = label = "core"
    verbose_name = "Accounts"

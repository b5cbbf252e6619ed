"""The libraries that the fork server imports once, so that no forked command has to.

Nothing here may read Django's settings, because each command takes its own from its environment.
"""

import gc
import os
from importlib import import_module

_MODULES = """
    celery.apps.beat celery.apps.worker celery.app.task celery.fixups.django chardet
    dj_database_url docx filelock granian jsonschema jwt kombu.transport.redis kombu.transport.sqlalchemy
    markdown_it platformdirs psycopg pytest sqlalchemy.dialects.sqlite xlsxwriter yaml
    django.contrib.admin django.core.management.commands.migrate
    django.core.wsgi django.db.backends.sqlite3.base django.db.migrations.executor django.test
    matplotlib.backends.backend_agg matplotlib.backends.backend_svg matplotlib.figure pandas
    scipy.sparse scipy.stats sklearn.cluster sklearn.decomposition sklearn.ensemble
    sklearn.feature_extraction.text statsmodels.stats.proportion
    analysis.metrics analysis.stats studies.protocol.parsing studies.protocol.yaml_format
"""

os.environ.pop("DJANGO_SETTINGS_MODULE", None)  # so that a module which does read them fails here
gc.disable()
for module in _MODULES.split():
    import_module(module)
gc.freeze()
gc.enable()

"""The real settings, on a throw-away data directory."""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="studyplatform-test-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
os.environ["STUDYPLATFORM_DATA_DIR"] = _folder
os.environ["DATABASE_URL"] = os.environ.get("STUDYPLATFORM_TEST_DATABASE_URL", "")
os.environ.pop("CELERY_BROKER_URL", None)
for _name in (
    "PUBLIC_URL",
    "EMAIL_URL",
    "EMAIL_FROM",
    "OUTBOUND_HOSTS",
    "PROLIFIC_KEYS_URL",
    "MOVIELENS_URL",
):
    os.environ.pop(f"STUDYPLATFORM_{_name}", None)

from studyplatform.settings import *  # noqa: E402, F403
from studyplatform.settings import DATABASES  # noqa: E402

if not os.environ["DATABASE_URL"]:
    # A file, not memory, so that threads meet the locking that a real installation has.
    DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}

OUTBOUND_HOSTS = ["127.0.0.1"]  # no test may reach a real panel
WHITENOISE_AUTOREFRESH = True  # or every new test client would list all static files
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
JOB_LEASE_SECONDS = 600  # or its renewal would wait for the transaction that a test runs in
EMAILS_PER_MINUTE = 6_000  # tests of the pace set their own

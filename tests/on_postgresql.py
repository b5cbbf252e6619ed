"""The tests that use a database, on a PostgreSQL server of their own."""

import os
import subprocess
import sys

from tests.support import services

if __name__ == "__main__":
    with services.postgresql() as url:
        environment = {**os.environ, "STUDYPLATFORM_TEST_DATABASE_URL": url}
        sys.exit(
            subprocess.call([sys.executable, "-m", "studyplatform", "test", *sys.argv[1:]], env=environment)
        )

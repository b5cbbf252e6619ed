import os
import subprocess
import sys

ON_BOTH_DATABASES = [
    "tests/concurrency/test_races.py",
    "tests/studies/test_admission.py",
    "tests/studies/test_flow.py",
    "tests/studies/test_quality.py",
    "tests/studies/test_rights.py",
    "tests/studies/test_task_steps.py",
    "tests/studies/test_upgrade.py",
    "tests/studies/test_waves.py",
    "tests/studies/test_designer.py::test_saving_any_form_untouched_changes_nothing",
    "tests/surveys/test_questions.py",
    "tests/analysis/test_exports.py",
    "tests/experiments/test_site.py",
]
# These send many testers to check arithmetic, in which the database has no part.
ON_ONE = [
    "orders_are_balanced",
    "stratifying_keeps",
    "speeding_goes",
    "variants_rotate",
    "cannot_work",
    "each_strategy",
]


def test_races_admission_and_storage_on_postgresql(postgresql_url, pytestconfig):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-p",
            "no:cacheprovider",
            "-k",
            f"not ({' or '.join(ON_ONE)})",
            *ON_BOTH_DATABASES,
        ],
        env={**inherited, "STUDYPLATFORM_TEST_DATABASE_URL": postgresql_url},
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "database: postgresql" in done.stdout

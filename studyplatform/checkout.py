"""Commands for working on studyplatform itself."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from core.errors import InputError

ROOT = Path(__file__).resolve().parent.parent
IS_CHECKOUT = (ROOT / "manage.py").is_file() and (ROOT / "tests").is_dir()

_LINTERS = (
    ("ruff", "check"),
    ("ruff", "format", "--check"),
    ("mypy",),
    ("lint-imports",),
    ("djhtml", "--check", "--tabwidth=2", "templates"),
    ("djlint", "--lint", "templates"),
    ("mkdocs", "build", "--strict"),
    ("django-admin", "makemigrations", "--check", "--dry-run"),
)


def _call(tool: str, *arguments: str) -> int:
    if not IS_CHECKOUT:
        raise InputError("This command works only in a checkout of the source.")
    environment = {**os.environ, "DJANGO_SETTINGS_MODULE": "tests.settings", "PYTHONPATH": str(ROOT)}
    # These tools must never touch an installation's data.
    for name in ("STUDYPLATFORM_DATA_DIR", "STUDYPLATFORM_PUBLIC_URL", "DATABASE_URL", "CELERY_BROKER_URL"):
        environment.pop(name, None)
    # Workers share the cores, so they should compile nothing twice and start no threads for arithmetic.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    environment.setdefault("OPENBLAS_NUM_THREADS", "1")
    if reference := environment.get("STUDYPLATFORM_REFERENCE_DATA"):
        environment["STUDYPLATFORM_REFERENCE_DATA"] = str(Path(reference).resolve())
    try:
        return subprocess.call([Path(sys.executable).with_name(tool), *arguments], cwd=ROOT, env=environment)
    except FileNotFoundError as error:
        raise InputError(f"{tool} is not installed. Use ./run, or install requirements-dev.txt.") from error


def _test(arguments: list[str]) -> int:
    # tests/conftest.py chooses the number of workers and the order. Each file stays with one worker, so that
    # what its tests share is made only once.
    return _call("pytest", "--numprocesses=auto", "--dist=loadfile", "--no-loadscope-reorder", *arguments)


def _lint(arguments: list[str]) -> int:
    return int(any([_call(*linter) for linter in _LINTERS]))  # noqa: C419 - every linter should have its say


COMMANDS: dict[str, Callable[[list[str]], int]] = {"test": _test, "lint": _lint}

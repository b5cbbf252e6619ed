"""Temporary installations and measured commands, for the benchmarks."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

import django

# A script's own folder comes first on the path, where experiments.py would hide the app of that name.
sys.path.insert(0, str(Path(__file__).resolve().parent.parent))


@contextmanager
def temporary_installation(database_url: str = "") -> Iterator[Path]:
    """Point this process and its children at an empty data directory, and yield the folder that holds it."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            STUDYPLATFORM_DATA_DIR=f"{folder}/data",
            DATABASE_URL=database_url,
            DJANGO_SETTINGS_MODULE="studyplatform.settings",
        )
        yield Path(folder)


def measure_command(*arguments: object) -> tuple[float, float]:
    """Run a `studyplatform` command, and return its seconds and its peak of resident memory in MB."""
    command, started = [sys.executable, "-m", "studyplatform", *map(str, arguments)], time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed, so its time means nothing.")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def in_another_process(function: Callable[..., None], *arguments: object) -> None:
    """Call a function that needs much memory. A measured child's peak starts from its parent's."""
    with ProcessPoolExecutor(1, get_context("spawn"), django.setup) as pool:
        pool.submit(function, *arguments).result()

"""Running the `studyplatform` command in a process that is forked with its libraries already imported.

Importing them takes three quarters of a short command's time. The forked process still reads its own
settings, sets Django up and can be signalled like any other.
"""

import gc
import multiprocessing
import os
import sys
import tempfile
from importlib import import_module

import psutil

PRELOADED = "tests.support.preloaded"


class ForkedCommand:
    """A running command, with the methods of `psutil.Popen`. Its output is appended to two files."""

    def __init__(self, arguments, environment, folder, stdout, stderr, new_session):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([PRELOADED])
        # As a daemon, it cannot keep pytest from ending.
        self._process = context.Process(
            target=_run, args=[arguments, environment, folder, stdout, stderr, new_session], daemon=True
        )
        self._process.start()
        self.pid = self._process.pid

    def __getattr__(self, name):
        return getattr(psutil.Process(self.pid), name)

    def kill(self):
        self._process.kill()

    def terminate(self):
        self._process.terminate()

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise psutil.TimeoutExpired(timeout, self.pid)
        return self.poll()


def _run(arguments, environment, folder, stdout, stderr, new_session):
    """Put this process into the state of a new one, and run the command."""
    for descriptor, path in ((1, stdout), (2, stderr)):
        with path.open("a") as file:
            os.dup2(file.fileno(), descriptor)
    import_module(PRELOADED)  # the fork server hides an ImportError
    if new_session:
        os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.path[:0] = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    tempfile.tempdir = None
    multiprocessing.current_process().daemon = False
    multiprocessing.set_start_method(None, force=True)
    gc.set_threshold(50_000)
    sys.argv = ["studyplatform", *arguments]
    from studyplatform import cli

    cli.main()

"""Keeps `studyplatform` commands running as child processes, and stops them together."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from typing import Self

from studyplatform import checkout
from studyplatform.ops import process_tree

_SUPERVISED = "STUDYPLATFORM_SUPERVISED"
_GRACE_SECONDS = 6
_LONG_RUN_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 30


def end_with_parent() -> None:
    """In a supervised child, stop when the supervisor closes its pipe to us or dies, even by kill -9."""
    if not os.environ.pop(_SUPERVISED, None):
        return
    process_tree.tie_descendants_to_this_process()
    # The pipe arrives as standard input, and must not stay there. On Windows, loading NumPy or starting
    # a process inspects standard input, and would wait for ever behind the thread that is reading it.
    pipe = os.dup(0)
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    threading.Thread(target=_stop_when_closed, args=[pipe], daemon=True).start()


def _stop_when_closed(pipe: int) -> None:
    os.read(pipe, 1)
    process_tree.ask_this_process_to_stop()
    time.sleep(_GRACE_SECONDS)
    process_tree.kill(os.getpid())


class _Child:
    """One command's process. The pause before a restart doubles while it keeps dying early."""

    def __init__(self, arguments: list[str]) -> None:
        self.arguments, self.pause = arguments, 0.5
        self.start()

    def start(self) -> None:
        environment = {**os.environ, _SUPERVISED: "1"}
        if checkout.IS_CHECKOUT:
            paths = filter(None, [str(checkout.ROOT), os.environ.get("PYTHONPATH")])
            environment["PYTHONPATH"] = os.pathsep.join(paths)
        # -P keeps the working directory off the path, where a user's analysis.py would shadow ours.
        # A group of its own lets us end whatever the child starts, and keeps Ctrl-C for us alone.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "studyplatform", *self.arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,  # only banners; logs go to standard error
            env=environment,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.started_at = time.monotonic()
        self.restart_at: float | None = None

    def restart_if_dead(self) -> None:
        now = time.monotonic()
        if self.restart_at is None and (status := self.process.poll()) is not None:
            self.kill()
            ran_for_long = now - self.started_at > _LONG_RUN_SECONDS
            self.pause = 0.5 if ran_for_long else min(2 * self.pause, _LONGEST_PAUSE_SECONDS)
            self.restart_at = now + self.pause
            print(f"{self.arguments[0]} ended with status {status}; starting it again.", file=sys.stderr)
        if self.restart_at is not None and now >= self.restart_at:
            self.start()

    def ask_to_stop(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()

    def kill(self) -> None:
        self.ask_to_stop()
        process_tree.kill(self.process.pid)
        self.process.wait()


class Supervisor:
    """A context manager inside which the commands run. There, SIGTERM acts as Ctrl-C does."""

    def __init__(self, *commands: list[str]) -> None:
        self._commands = commands
        self._children: list[_Child] = []

    def __enter__(self) -> Self:
        self._handle_signals(signal.default_int_handler)
        self._children = [_Child(arguments) for arguments in self._commands]
        return self

    def check(self) -> None:
        """Restart whatever has died."""
        for child in self._children:
            child.restart_if_dead()

    def run_for_ever(self) -> None:
        with contextlib.suppress(KeyboardInterrupt):
            while True:
                self.check()
                time.sleep(0.2)

    def __exit__(self, *exception: object) -> None:
        self._handle_signals(signal.SIG_IGN)  # a second Ctrl-C must not leave children behind
        living = [child for child in self._children if child.restart_at is None]
        for child in living:
            child.ask_to_stop()
        deadline = time.monotonic() + _GRACE_SECONDS
        for child in living:
            # A job that is cut off here is picked up again when a worker next runs.
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.process.wait(max(0, deadline - time.monotonic()))
            child.kill()

    @staticmethod
    def _handle_signals(handler: "signal._HANDLER") -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, handler)

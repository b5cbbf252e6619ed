"""Real database and broker servers, on ports of their own."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

# A port is often chosen long before it is used. So each worker has a range of its own, which lies below the
# ports that the system hands out by itself. Starting by process id keeps two runs apart.
_FIRST_PORT = 20_000 + 1_000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 12)
_turns = itertools.count(37 * os.getpid())


def free_port():
    """Return a port that is free now, and that no other test of this run is given meanwhile."""
    while True:
        port = _FIRST_PORT + next(_turns) % 1_000
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def wait_for(condition, what, seconds=90):
    """Return the condition's first true value. Checks grow rarer, because many of them cost a request."""
    deadline, pause = time.monotonic() + seconds, 0.01
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(pause)
        pause = min(1.3 * pause, 0.2)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server(str):
    """Its address, with `crash` and `start`."""


@contextmanager
def postgresql(durable=False):
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if not installed[-1]:
        pytest.skip("PostgreSQL's server programs are not installed")
    programs, port = Path(installed[-1]).parent, free_port()
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "--username=tester", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        options = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync={durable}"
        server = Server(f"postgresql://tester@127.0.0.1:{port}/postgres")
        server.start = lambda: call("pg_ctl", "start", "--wait", "-l", f"{folder}/log", "-o", options)
        server.crash = lambda: call("pg_ctl", "stop", "--mode=immediate")
        server.start()
        try:
            yield server
        finally:
            if is_listening(port):
                server.crash()


@contextmanager
def redis():
    if not (program := shutil.which("redis-server")):
        pytest.skip("redis-server is not installed")
    port, started = free_port(), []
    server = Server(f"redis://127.0.0.1:{port}/0")

    def start():
        command = [program, "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
        started.append(subprocess.Popen(command, stdout=subprocess.DEVNULL))
        wait_for(lambda: is_listening(port), "Redis")

    def crash():
        started[-1].kill()
        started[-1].wait()

    server.start, server.crash = start, crash
    start()
    try:
        yield server
    finally:
        crash()

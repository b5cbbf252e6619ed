"""Running the `studyplatform` command as a user does."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil
import yaml

from tests.support.forking import ForkedCommand
from tests.support.services import free_port, is_listening, wait_for

COMMAND = str(Path(sys.executable).with_name("studyplatform"))


class Installation:
    """A data directory in `folder`, and the commands that work on it.

    With `forks`, a command starts from a process that has imported the libraries, which is much quicker.
    Turn it off where a test is about what a new process imports or inherits, such as `sitecustomize`.
    """

    def __init__(self, folder, forks=False):
        self.folder, self.port, self.log = folder, free_port(), folder / "log"
        self.url, self.forks = f"http://127.0.0.1:{self.port}", forks
        self.database = folder / "data/studyplatform.sqlite3"
        # With bytecode, the many processes that the tests start compile the source only once.
        left_out = ("DATABASE_URL", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "DJANGO_ALLOW_ASYNC_UNSAFE")
        inherited = {k: v for k, v in os.environ.items() if k not in left_out}
        self.environment = {**inherited, "STUDYPLATFORM_DATA_DIR": str(folder / "data")}
        self.password, self._started = None, []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self._started:
            kill_tree(process)

    def use_database(self, path):
        """Start from a copy of this SQLite file."""
        self.database.parent.mkdir(mode=0o700, exist_ok=True)
        shutil.copyfile(path, self.database)

    def _launch(self, arguments, stdout, stderr, new_session=False):
        arguments = list(map(str, arguments))
        environment = {name: str(value) for name, value in self.environment.items()}
        stdout.touch()
        stderr.touch()
        if self.forks:
            process = ForkedCommand(arguments, environment, self.folder, stdout, stderr, new_session)
        else:
            with stdout.open("a") as output, stderr.open("a") as errors:
                process = psutil.Popen(
                    [COMMAND, *arguments],
                    env=environment,
                    cwd=self.folder,
                    stdout=output,
                    stderr=errors,
                    start_new_session=new_session,
                )
        self._started.append(process)
        return process

    def run(self, *arguments, check=True):
        """Run a command to its end. It must succeed, or with `check=False` fail, and show no traceback."""
        with tempfile.TemporaryDirectory() as folder:
            stdout, stderr = Path(folder, "stdout"), Path(folder, "stderr")
            status = self._launch(arguments, stdout, stderr).wait()
            done = subprocess.CompletedProcess(arguments, status, stdout.read_text(), stderr.read_text())
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode == 0) == check, done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def publish(self, document):
        (self.folder / "study.yaml").write_text(yaml.safe_dump(document))
        self.run("catalogue", "builtin")
        return self.json("study", "import", "study.yaml", "--publish")

    def start(self, *arguments):
        """Start a command that writes to the log, and return its process."""
        # `serve` also gives each child a session. Linux shares the cores between sessions, so without one,
        # other tests would starve the worker, which lowers its own priority.
        return self._launch(arguments, self.log, self.log, new_session=True)

    def serve(self):
        """Start the command `serve`, and return its process once it is ready."""
        before = self.log.read_text().count("Ready.") if self.log.exists() else 0
        process = self.start("serve", "--port", self.port)
        wait_for(lambda: self.log.read_text().count("Ready.") > before or process.poll() is not None, "serve")
        assert process.poll() is None, self.log.read_text()
        if shown := re.search(r"password (\S+) \(shown", self.log.read_text()):
            self.password = shown[1]
        return process

    def serve_apart(self, has_admin=False):
        """Make the account `admin` if need be, and start `web`, `worker` and `beat`, as `serve` does.

        This is quicker, because the children of `serve` are never forked. Nothing restarts them.
        """
        if not has_admin:
            self.create_admin()
        processes = [self.start("web", "--port", self.port), self.start("worker"), self.start("beat")]
        wait_for(lambda: is_listening(self.port) or processes[0].poll() is not None, "the web server")
        assert [process.poll() for process in processes] == [None] * 3, self.log.read_text()
        self.fetch("/healthz")

    def create_admin(self):
        self.password = self.environment["DJANGO_SUPERUSER_PASSWORD"] = secrets.token_urlsafe(12)
        self.run("createsuperuser", "--noinput", "--username", "admin", "--email", "admin@example.org")

    def fetch(self, url, token="", body=None, kind="application/json"):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": kind}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(url if "://" in url else self.url + url, data, headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            request, timeout=60
        ) as response:
            return json.load(response) if "json" in response.headers["Content-Type"] else response.read()

    def stop_all(self):
        """Ask every command that is running to stop, and wait until it has."""
        running = [process for process in self._started if process.poll() is None]
        for process in running:
            process.terminate()
        for process in running:
            process.wait(60)


def kill_tree(process):
    """End a command and all its descendants at once, as a power cut would."""
    if process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            process.suspend()  # so that it starts no further child
            for each in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()

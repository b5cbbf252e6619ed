"""Running the `studyplatform` command as a user does."""

import json
import os
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

import psutil
import yaml

from tests.support.services import free_port, wait_for

COMMAND = str(Path(sys.executable).with_name("studyplatform"))


class Installation:
    def __init__(self, folder):
        self.folder, self.port, self.log = folder, free_port(), folder / "log"
        self.url = f"http://127.0.0.1:{self.port}"
        # With bytecode, the many processes that the tests start compile the source only once.
        left_out = ("DATABASE_URL", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "DJANGO_ALLOW_ASYNC_UNSAFE")
        inherited = {k: v for k, v in os.environ.items() if k not in left_out}
        self.environment = {**inherited, "STUDYPLATFORM_DATA_DIR": str(folder / "data")}
        self._started = []

    def run(self, *arguments, check=True):
        done = subprocess.run(
            [COMMAND, *map(str, arguments)],
            env=self.environment,
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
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
        with self.log.open("a") as log:
            process = psutil.Popen(
                [COMMAND, *map(str, arguments)], env=self.environment, cwd=self.folder, stdout=log, stderr=log
            )
        self._started.append(process)
        return process

    def serve(self):
        before = self.log.read_text().count("Ready.") if self.log.exists() else 0
        process = self.start("serve", "--port", self.port)
        wait_for(lambda: self.log.read_text().count("Ready.") > before or process.poll() is not None, "serve")
        assert process.poll() is None, self.log.read_text()
        return process

    @property
    def password(self):
        return re.search(r"password (\S+) \(shown", self.log.read_text())[1]

    def fetch(self, url, token="", body=None, kind="application/json"):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": kind}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(url if "://" in url else self.url + url, data, headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            request, timeout=60
        ) as response:
            return json.load(response) if "json" in response.headers["Content-Type"] else response.read()

    def stop_all(self):
        for process in self._started:
            if process.poll() is None:
                process.terminate()
                process.wait(60)

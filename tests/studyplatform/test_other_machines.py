"""Starting on machines that differ from the one that runs the tests."""

import os
import resource
import signal
import subprocess
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest

from tests.support.designs import mixed_design
from tests.support.services import is_listening, wait_for


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_the_web_server_works_in_processes_that_are_not_forked(installation, tmp_path, method):
    """macOS and Windows spawn processes, and Python 3.14 on Linux uses a fork server."""
    (tmp_path / "sitecustomize.py").write_text(
        f"import multiprocessing\nmultiprocessing.set_start_method({method!r})\n"
    )
    installation.publish(mixed_design())
    installation.environment["PYTHONPATH"], installation.forks = str(tmp_path), False
    web = installation.start("web", "--port", installation.port)
    wait_for(lambda: is_listening(installation.port) or installation.log.read_text(), "the server")
    assert installation.log.read_text() == ""
    assert b"<form" in installation.fetch("/admin/login/")
    assert any("multiprocessing" in " ".join(each.cmdline()) for each in web.children())


@pytest.mark.slow
def test_a_supervised_child_does_not_read_its_standard_input():
    """On Windows, a thread that waits on standard input blocks the loading of NumPy."""
    script = (
        "import os, time; from studyplatform.ops import supervisor; supervisor.end_with_parent(); "
        "print(os.path.samestat(os.fstat(0), os.stat(os.devnull)), flush=True); time.sleep(90)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script],
        env={**os.environ, "STUDYPLATFORM_SUPERVISED": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as child:
        assert child.stdout.readline() == b"True\n"
        child.stdin.close()
        assert child.wait(60) == -signal.SIGTERM


def test_many_browsers_fit_where_a_process_may_open_256_files(installation):
    """That is the limit in a terminal on macOS."""
    installation.forks = False  # a forked command would not inherit the limit
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        installation.start("web", "--port", installation.port)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    wait_for(lambda: is_listening(installation.port), "the server")
    with ExitStack() as stack:
        for _ in range(300):
            browser = stack.enter_context(closing(HTTPConnection("127.0.0.1", installation.port, timeout=30)))
            browser.request("GET", "/healthz")
            assert browser.getresponse().read() == b"ok\n"

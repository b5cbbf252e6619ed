"""macOS and Windows spawn the web server's processes, and Python 3.14 on Linux uses a fork server."""

import pytest

from tests.support.designs import mixed_design
from tests.support.services import is_listening, wait_for


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_the_web_server_works_in_processes_that_are_not_forked(installation, tmp_path, method):
    (tmp_path / "sitecustomize.py").write_text(
        f"import multiprocessing\nmultiprocessing.set_start_method({method!r})\n"
    )
    installation.publish(mixed_design())
    installation.environment["PYTHONPATH"] = str(tmp_path)
    web = installation.start("web", "--port", installation.port)
    wait_for(lambda: is_listening(installation.port) or installation.log.read_text(), "the server")
    assert installation.log.read_text() == ""
    assert b"<form" in installation.fetch("/admin/login/")
    assert any("multiprocessing" in " ".join(each.cmdline()) for each in web.children())

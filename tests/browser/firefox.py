"""The system's Firefox, driven through its Marionette port. Playwright can drive only a build of its own."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.services import free_port, is_listening, wait_for


class Firefox:
    """One tab, with the few methods of a Playwright page that the tests of Back need."""

    def __init__(self, connection):
        self._stream = connection.makefile("rwb")
        self._read()
        self._send("NewSession")
        self._send("SetWindowRect", width=500, height=500)

    def _read(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def _send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        assert not error, error
        return result.get("value")

    def _find(self, selector):
        [element] = self._send("FindElement", using="css selector", value=selector).values()
        return element

    def goto(self, url):
        self._send("Navigate", url=url)

    def go_back(self):
        self._send("Back")

    def evaluate(self, expression):
        return self._send("ExecuteScript", script=f"return {expression}", args=[])

    def click(self, selector):
        self._send("ElementClick", id=self._find(selector))

    def type(self, selector, text):
        self._send("ElementSendKeys", id=self._find(selector), text=text)


@contextmanager
def launch(profile, has_script):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not on the PATH")
    port = free_port()
    preferences = {
        "marionette.port": port,
        "javascript.enabled": has_script,
        # Firefox's own requests go to a closed port here. It never sends those for localhost to a proxy.
        "network.proxy.type": 1,
        **{f"network.proxy.{scheme}": "127.0.0.1" for scheme in ("http", "ssl")},
        **{f"network.proxy.{scheme}_port": free_port() for scheme in ("http", "ssl")},
        "network.proxy.failover_direct": False,
        "network.proxy.allow_bypass": False,
        "network.dns.disablePrefetch": True,
        "network.connectivity-service.enabled": False,
    }
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in preferences.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: is_listening(port), "Firefox")
            with socket.create_connection(("127.0.0.1", port), timeout=90) as connection:
                yield Firefox(connection)
        finally:
            process.terminate()

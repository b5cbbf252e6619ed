"""The server's address and first account, which the `serve`, `web` and `demo` commands share."""

import http.client
import os
import secrets
import socket
import time
from dataclasses import dataclass

from django.conf import settings
from django.core.management import CommandParser

from core.commands import whole_number
from core.errors import InputError
from core.models import User
from studyplatform.ops.supervisor import Supervisor

BACKGROUND = (["worker"], ["beat"])

_LOOPBACK = "127.0.0.1"


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument("--port", type=whole_number(1, 65535), default=8000)
    parser.add_argument("--host", default=_LOOPBACK, help="The IPv4 address to listen on.")


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @property
    def _reachable_host(self) -> str:
        return _LOOPBACK if self.host == "0.0.0.0" else self.host

    @property
    def url(self) -> str:
        return settings.PUBLIC_URL or f"http://{self._reachable_host}:{self.port}"

    @property
    def web_command(self) -> list[str]:
        return ["web", "--host", self.host, "--port", str(self.port)]

    def check(self) -> None:
        """Raise an error that says what to change if the server cannot listen here."""
        if self.host != _LOOPBACK and not settings.PUBLIC_URL:
            raise InputError(
                "With --host, also set STUDYPLATFORM_PUBLIC_URL to the address that testers will type, "
                f"such as http://lab-pc.example.org:{self.port}."
            )
        # granian shares a port with another server instead of failing, so try it first.
        with socket.socket() as probe:
            if os.name != "nt":
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind((self.host, self.port))
            except OSError as error:
                raise InputError(
                    f"Cannot listen on {self.host}:{self.port}: {error.strerror}. Choose another with --port."
                ) from error

    def tell_workers(self) -> None:
        """Pass the address to the workers started later, for the links in their mail."""
        os.environ["_STUDYPLATFORM_LOCAL_URL"] = self.url

    def wait_until_ready(self, supervisor: Supervisor) -> None:
        while not self._is_ready():
            supervisor.check()
            time.sleep(0.1)

    def _is_ready(self) -> bool:
        connection = http.client.HTTPConnection(self._reachable_host, self.port, timeout=5)
        try:
            connection.request("GET", "/healthz", headers={"Host": "localhost"})
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False
        finally:
            connection.close()


def login_notice() -> str:
    """Return how to sign in, after creating the first account if there is none.

    A new password can be shown only now, because it is stored as a hash.
    """
    if first := User.objects.filter(is_superuser=True).order_by("pk").first():
        name = first.username
        return f"{name}, with the password that you already have (to set a new one: changepassword {name})"
    password = secrets.token_urlsafe(12)
    name = "admin" if not User.objects.filter(username="admin").exists() else f"admin-{secrets.token_hex(2)}"
    User.objects.create_superuser(name, password=password)
    return f"{name}, password {password} (shown only this once)"

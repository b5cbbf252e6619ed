"""Real local servers that stand in for a panel and for a mail provider."""

import asyncio
import email
import email.policy
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from tests.support.services import free_port


class WebServer:
    """Gives its `replies` in turn, and the last for ever. Each is (status, body) or a pause in seconds."""

    def __init__(self):
        self.replies, self.requests, self.bodies = [(404, "")], [], []
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                owner.requests.append(self.path)
                owner.bodies.append(self.rfile.read(int(self.headers.get("Content-Length", 0))))
                reply = owner.replies.pop(0) if len(owner.replies) > 1 else owner.replies[0]
                if not isinstance(reply, tuple):
                    time.sleep(reply)
                    return
                status, body = reply
                self.send_response(status)
                if status == 302:
                    self.send_header("Location", body)
                self.end_headers()
                with suppress(OSError):
                    self.wfile.write(body.encode() if isinstance(body, str) else body)

            do_POST = do_GET

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()


class MailServer:
    """`refusals` maps an address to the replies that it gets before it is accepted.

    `limit` is (messages, command, reply): once the server holds so many messages, the command is refused.
    A reply of None drops the connection.
    """

    def __init__(self):
        self.messages, self.refusals, self.stalls = [], {}, False
        self.limit, self.times_limited = None, 0
        self._controller = Controller(self, hostname="127.0.0.1", port=free_port())
        self.url = f"smtp://127.0.0.1:{self._controller.port}"

    def _over_limit(self, server, command):
        if not self.limit or len(self.messages) < self.limit[0] or command != self.limit[1]:
            return None
        self.times_limited += 1
        if self.limit[2] is None:
            server.transport.abort()
        return self.limit[2] or "421 Gone"

    async def handle_MAIL(self, server, session, envelope, address, options):
        if reply := self._over_limit(server, "MAIL"):
            return reply
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if reply := self._over_limit(server, "RCPT"):
            return reply
        if self.refusals.get(address):
            return self.refusals[address].pop(0)
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if reply := self._over_limit(server, "DATA"):
            return reply
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        message.recipients = envelope.rcpt_tos
        self.messages.append(message)
        if self.stalls:
            await asyncio.sleep(3)
        return "250 OK"

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *error):
        self._controller.stop()

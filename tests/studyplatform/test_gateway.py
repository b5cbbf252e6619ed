"""What the tests over sockets cannot wait for or see."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from django.http import HttpResponse

from studyplatform.ops import gateway


def call(headers, parts=(), path=b"/"):
    """Return the status, and the requests that Django saw. After its `parts`, the client falls silent."""
    parts, seen, sent = list(parts), [], []

    def application(environ, start_response):
        seen.append(environ | {"body": environ["wsgi.input"].read()})
        return HttpResponse()

    async def receive():
        return {"type": "http.request", **parts.pop(0)} if parts else await asyncio.Future()

    async def send(message):
        sent.append(message)

    scope = {"method": "POST", "raw_path": path, "query_string": b"", "http_version": "2", "scheme": "http"}
    scope |= {"server": ("127.0.0.1", 80), "client": ("127.0.0.1", 1), "headers": headers}
    with ThreadPoolExecutor(1) as pool:  # Playwright may have left a loop running in this thread
        pool.submit(asyncio.run, gateway.Gateway(application, 1)(scope, receive, send)).result()
    return sent[0]["status"], seen


def test_a_sender_who_stays_silent_is_dropped(monkeypatch):
    monkeypatch.setattr(gateway, "LONGEST_SILENCE_SECONDS", 0.01)
    assert call([(b"content-length", b"9")], [{"body": b"abc", "more_body": True}]) == (408, [])


def test_a_request_is_described_as_wsgi_prescribes():
    headers = [(b"cookie", b"a=1"), (b"cookie", b"b=2"), (b"x_forwarded_for", b"forged")]
    headers += [(b"x-forwarded-for", address) for address in (b"192.0.2.1", b"192.0.2.2")]
    _, [seen] = call(headers, [{"body": b"ab", "more_body": True}, {"body": b"c"}], b"/caf%C3%A9")
    names = ("PATH_INFO", "HTTP_COOKIE", "HTTP_X_FORWARDED_FOR", "CONTENT_LENGTH", "body")
    assert [seen[name] for name in names] == ["/caf\xc3\xa9", "a=1; b=2", "192.0.2.1,192.0.2.2", "3", b"abc"]

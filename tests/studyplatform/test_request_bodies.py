"""Slow, broken and chunked senders, over real sockets against the web server."""

import http.client
import json
import re
import socket
from contextlib import ExitStack
from urllib.parse import urlencode

import pytest

from catalogues.importing.pictures import FOLDER as PICTURES
from tests.support.crowd import Tester, crowded_design
from tests.support.installation import Installation
from tests.support.services import wait_for

pytestmark = pytest.mark.slow

FORM = "Content-Type: application/x-www-form-urlencoded"
MULTIPART = "Content-Type: multipart/form-data; boundary=edge"
CHUNKED = "Transfer-Encoding: chunked"
MB = 2**20


@pytest.fixture(scope="module")
def site(tmp_path_factory, migrated_database):
    with Installation(tmp_path_factory.mktemp("bodies"), forks=True) as site:
        site.use_database(migrated_database)
        site.publish(crowded_design("trial", 100, 100))
        site.serve_apart()
        site.token = site.json("token", "create", "admin")["token"]
        site.bearer = f"Authorization: Bearer {site.token}"
        yield site
        site.stop_all()
    assert "Traceback" not in site.log.read_text()


def begin(site, start, *headers, body=b""):
    link = socket.create_connection(("127.0.0.1", site.port), 30)
    link.sendall(
        "\r\n".join([f"{start} HTTP/1.1", f"Host: 127.0.0.1:{site.port}", *headers, "", ""]).encode() + body
    )
    return link


def reply_to(link):
    with link:
        reply = http.client.HTTPResponse(link)
        reply.begin()
        reply.text = reply.read().decode()
        return reply


def chunks(body, size=7, last=True):
    parts = [body[start : start + size] for start in range(0, len(body), size)]
    return b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in parts) + (b"0\r\n\r\n" if last else b"")


def cookies_of(reply):
    return "Cookie: " + "; ".join(each.split(";")[0] for each in reply.headers.get_all("Set-Cookie"))


def filled_form(site, path, **answers):
    page = reply_to(begin(site, f"GET {path}"))
    hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page.text))
    return cookies_of(page), urlencode(hidden | answers).encode()


def catalogue_form(name, items):
    rows = "".join(f"{number},Film {number},{'word ' * 200}\n" for number in range(items))
    return (
        f'--edge\r\nContent-Disposition: form-data; name="name"\r\n\r\n{name}\r\n'
        '--edge\r\nContent-Disposition: form-data; name="file"; filename="items.csv"\r\n\r\n'
        f"id,title,description\n{rows}\r\n--edge--\r\n"
    ).encode()


def count(site, route):
    return site.fetch(f"/api/v1/{route}/", site.token)["count"]


def test_stalled_senders_hold_up_nobody_and_can_still_finish(site):
    cookie, form = filled_form(site, "/s/trial/", consent="yes")
    length = f"Content-Length: {len(form)}"
    with ExitStack() as stack:
        for _ in range(6):
            stalled = [
                begin(site, "POST /s/trial/", FORM, cookie, length, body=form[:20]),
                begin(site, "POST /s/trial/", FORM, cookie, CHUNKED, body=chunks(form[:20], last=False)),
                begin(site, "POST /admin/login/", FORM, cookie, length, body=form[:20]),
                begin(site, "POST /api/v1/catalogues/", MULTIPART, site.bearer, f"Content-Length: {9 * MB}"),
            ]
            for link in stalled:
                stack.enter_context(link)
        assert reply_to(begin(site, "GET /s/trial/")).status == 200
        (tester := Tester(site.port, "trial", 1, 0)).walk()
        assert (tester.outcome, tester.failures) == ("completed", {})
        stalled[0].sendall(form[20:])
        assert reply_to(stalled[0]).status == 302


@pytest.mark.parametrize("framing", ["length", "chunked", "faulty chunk"])
def test_a_body_that_is_cut_off_is_not_stored(site, framing):
    def stored():
        return count(site, "studies/trial/participants"), count(site, "jobs")

    before, (cookie, form) = stored(), filled_form(site, "/s/trial/", consent="yes")
    # What arrives would be a good request, if it were all.
    for start, headers, body in (
        ("POST /s/trial/", (FORM, cookie), form),
        ("POST /api/v1/exports/", ("Content-Type: application/json", site.bearer), b'{"study": "trial"}'),
        ("POST /api/v1/catalogues/", (MULTIPART, site.bearer), catalogue_form("cut", 3_000)),
    ):
        if framing == "length":
            link = begin(site, start, *headers, f"Content-Length: {len(body) + 9}", body=body)
        else:
            ending = b"nonsense\r\n" if framing == "faulty chunk" else b""
            link = begin(site, start, *headers, CHUNKED, body=chunks(body, 50_000, last=False) + ending)
        with link:
            link.shutdown(socket.SHUT_WR)
            assert link.recv(12) in (b"", b"HTTP/1.1 400")
    assert stored() == before


def test_a_chunked_body_reaches_every_kind_of_route(site):
    cookie, form = filled_form(site, "/s/trial/", consent="yes")
    assert reply_to(begin(site, "POST /s/trial/", FORM, cookie, CHUNKED, body=chunks(form))).status == 302

    body = json.dumps({"document": crowded_design("chunked", 5, 5)}).encode()
    headers = ("Content-Type: application/json", site.bearer, CHUNKED)
    made = reply_to(begin(site, "POST /api/v1/studies/", *headers, body=chunks(body)))
    assert json.loads(made.text)["slug"] == "chunked"

    upload = catalogue_form("large", 3_000)
    assert len(upload) > 2.5 * MB
    headers = (MULTIPART, site.bearer, CHUNKED)
    job = json.loads(
        reply_to(begin(site, "POST /api/v1/catalogues/", *headers, body=chunks(upload, 9_999))).text
    )
    wait_for(lambda: site.fetch(job["url"], site.token)["status"] in ("done", "failed"), "the import")
    assert site.fetch("/api/v1/catalogues/large/", site.token)["item_count"] == 3_000

    cookie, form = filled_form(site, "/admin/login/", username="admin", password=site.password)
    signed_in = reply_to(begin(site, "POST /admin/login/", FORM, cookie, CHUNKED, body=chunks(form)))
    cookie = cookies_of(signed_in)
    token = "X-CSRFToken: " + re.search(r"csrftoken=(\w+)", cookie)[1]
    link = begin(site, "POST /admin/analyse/", MULTIPART, cookie, token, CHUNKED, body=chunks(upload, 9_999))
    assert reply_to(link).status == 302


@pytest.mark.parametrize("framing", ["length", "chunked"])
@pytest.mark.parametrize(
    ("path", "has_token", "status"),
    [
        ("/s/trial/", False, 413),
        ("/admin/login/", False, 413),
        ("/api/v1/catalogues/", False, 401),
        ("/api/v1/docs/", False, 405),
        ("/api/v1/studies/", True, 413),
    ],
)
def test_too_much_is_refused_without_waiting_for_the_rest(site, framing, path, has_token, status):
    headers = [MULTIPART, f"Cookie: csrftoken={'a' * 32}", *([site.bearer] if has_token else [])]
    if framing == "length":
        link = begin(site, f"POST {path}", *headers, f"Content-Length: {900 * MB}")
    else:
        link = begin(site, f"POST {path}", *headers, CHUNKED, body=b"ffffff\r\n" + bytes(5 * MB // 2 + 1))
    assert reply_to(link).status == status


def test_an_upload_past_the_largest_limit_is_refused_at_once(site):
    link = begin(site, "POST /api/v1/catalogues/", MULTIPART, site.bearer, f"Content-Length: {4_000 * MB}")
    assert reply_to(link).status == 413


def test_stalled_readers_hold_up_nobody_and_get_the_whole_file(site):
    picture = site.folder / "data/files" / PICTURES / f"{'a' * 32}.jpg"
    picture.parent.mkdir(exist_ok=True)
    picture.write_bytes(content := b"0123456789" * 3 * MB)
    with ExitStack() as stack:
        stalled = [stack.enter_context(begin(site, f"GET /pictures/{picture.name}")) for _ in range(6)]
        assert [link.recv(12, socket.MSG_PEEK) for link in stalled] == [b"HTTP/1.1 200"] * 6
        assert reply_to(begin(site, "GET /s/trial/")).status == 200
        assert reply_to(stalled[0]).text.encode() == content

"""A small shop whose suggestions are under test. It sells nothing, and keeps nothing after it ends.

SHOP_KEY=... python shop.py http://127.0.0.1:8000/api/v1/experiments/SLUG/ [PORT]
"""

import json
import os
import sys
import threading
import time
import urllib.error
import urllib.request
import uuid
from collections import defaultdict
from html import escape
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs

EXPERIMENT, PRICE = sys.argv[1].rstrip("/") + "/", 3.99

outbox: list[dict[str, Any]] = []
liked: dict[str, list[str]] = defaultdict(list)


def call(route: str, body: object) -> Any:
    headers = {"Authorization": f"Bearer {os.environ['SHOP_KEY']}", "Content-Type": "application/json"}
    request = urllib.request.Request(EXPERIMENT + route, json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request, timeout=2) as reply:
        return json.load(reply)


def note(user: str, kind: str, **more: object) -> None:
    """Queue an event. It gets its id here, so that sending its batch again stores nothing twice."""
    outbox.append({"id": uuid.uuid4().hex, "user": user, "type": kind, "time": time.time(), **more})


def send_for_ever() -> None:
    while True:
        time.sleep(1)
        if batch := outbox[:1_000]:
            try:
                call("events/", {"events": batch})
                del outbox[: len(batch)]
            except OSError as error:
                print("The events will be sent again:", error, file=sys.stderr)


def suggestions(user: str) -> list[dict[str, Any]]:
    """Return the user's items, or none if the platform is down, so that the shop stays open."""
    try:
        answer = call(
            "assign/",
            {"user": user, "recommend": {"length": 6, "ratings": [{"item": each} for each in liked[user]]}},
        )
    except OSError as error:
        print("No suggestions:", error, file=sys.stderr)
        return []
    note(user, "exposure", arm=answer["arm"])
    return answer["items"] or []


class Shop(BaseHTTPRequestHandler):
    def user(self) -> str:
        cookie = SimpleCookie(self.headers["Cookie"] or "").get("shopper")
        return cookie.value if cookie and cookie.value.isalnum() else uuid.uuid4().hex

    def answer(self, status: int, headers: dict[str, str], page: str = "") -> None:
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(page.encode()))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(page.encode())

    def do_GET(self) -> None:
        if self.path != "/":
            return self.answer(404, {})
        user = self.user()
        rows = "".join(
            f"<li><p><b>{escape(each['title'])}</b><br>{escape(each['explanation'])}<br>"
            f'<button name="click" value="{escape(each["item"])}">I like this</button> '
            f'<button name="buy" value="{escape(each["item"])}">Buy for {PRICE}</button>'
            for each in suggestions(user)
        )
        page = (
            f'<!doctype html><html lang="en"><title>A shop</title><h1>For you</h1><form '
            f'method="post"><ol>{rows}</ol></form>'
        )
        return self.answer(
            200,
            {
                "Content-Type": "text/html; charset=utf-8",
                "Set-Cookie": f"shopper={user}; Max-Age=31536000; HttpOnly",
            },
            page,
        )

    def do_POST(self) -> None:
        user = self.user()
        for action, items in parse_qs(
            self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        ).items():
            liked[user].append(items[0])
            note(user, "click")
            if action == "buy":
                note(user, "conversion")
                note(user, "revenue", value=PRICE)
        self.answer(303, {"Location": "/"})


if __name__ == "__main__":
    threading.Thread(target=send_for_ever, daemon=True).start()
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2]) if sys.argv[2:] else 8200), Shop)
    print(f"The shop is at http://127.0.0.1:{server.server_port}/", flush=True)
    server.serve_forever()

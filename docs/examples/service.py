"""A recommender for the type `http`, with the standard library alone. Replace `recommend` with your own.

python service.py ITEMS.csv [PORT]

The first column of ITEMS.csv holds the catalogue's ids, and a column `genres` their genres, joined with |.
"""

import csv
import json
import sys
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

GENRES: dict[str, list[str]] = {}


def recommend(request: dict[str, Any]) -> list[dict[str, Any]]:
    taste = Counter[str]()
    for rating in request["ratings"]:
        for genre in GENRES.get(rating["item"], ()):
            taste[genre] += (rating["stars"] - 3) * rating["weight"]
    excluded = set(request["exclude"])
    candidates = GENRES if request["candidates"] is None else request["candidates"]
    scores = {
        item: sum(taste[g] for g in GENRES.get(item, ())) for item in candidates if item not in excluded
    }
    entries = []
    for item in sorted(scores, key=lambda item: -scores[item])[: request["length"]]:
        liked = [genre for genre in GENRES.get(item, ()) if taste[genre] > 0]
        explanation = f"You like {liked[0]}" if liked else None
        entries.append({"item": item, "score": scores[item], "explanation": explanation})
    return entries


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps({"items": recommend(request)}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    with Path(sys.argv[1]).open(encoding="utf-8-sig") as file:
        GENRES.update({next(iter(row.values())): row["genres"].split("|") for row in csv.DictReader(file)})
    port = int(sys.argv[2]) if len(sys.argv) > 2 else 8100
    print(f"Listening at http://127.0.0.1:{port}/", flush=True)
    ThreadingHTTPServer(("127.0.0.1", port), Handler).serve_forever()

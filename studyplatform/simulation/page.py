import json
from html.parser import HTMLParser
from typing import Any


class Page(HTMLParser):
    """What a browser would make of a tester's page: its first POST form, or its final outcome."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.outcome: str | None = None
        self.action = ""
        self.hidden: dict[str, str] = {}
        self.options: dict[str, list[str]] = {}
        self.other_actions: dict[str, str] = {}
        """Where each secondary button posts, by the name of its action."""
        self.items: list[tuple[int, str]] = []
        """Each card's list and item."""
        self.sliders: dict[str, tuple[int, int]] = {}
        """Each one's highest value and step."""
        self.stage = ""
        self.start: dict[str, Any] = {}
        """What a prototype would be sent."""
        self._in_form = self._in_start = False
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        found = {name: value or "" for name, value in attrs}
        self._in_start, self.stage = found.get("id") == "start", found.get("data-stage", self.stage)
        if "data-item" in found:
            self.items.append((int(found["data-list"]), found["data-item"]))
        elif tag == "body":
            self.outcome = found.get("data-outcome")
        elif tag == "form":
            self._in_form = not self.action and found.get("method") == "post"
            self.action = found["action"] if self._in_form else self.action
        elif self._in_form and "formaction" in found:
            self.other_actions[found["formaction"].rpartition("=")[2]] = found["formaction"]
        elif self._in_form and found.get("type") == "hidden":
            self.hidden[found["name"]] = found["value"]
        elif self._in_form and found.get("type") == "radio":
            self.options.setdefault(found["name"], []).append(found["value"])
        elif self._in_form and found.get("type") == "range" and "name" in found:  # a question's has none
            self.sliders[found["name"]] = int(found["max"]), int(found["step"])

    def handle_data(self, data: str) -> None:
        if self._in_start:
            self.start, self._in_start = json.loads(data), False

from html.parser import HTMLParser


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
        self._in_form = False
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        found = {name: value or "" for name, value in attrs}
        if tag == "body":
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

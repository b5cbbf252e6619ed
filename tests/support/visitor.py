"""A tester without JavaScript, who knows only what the pages show."""

from copy import copy

from bs4 import BeautifulSoup
from django.test import Client

_USUAL = {"consent": "yes", "age": "30", "gender": "woman"}


class Visitor:
    def __init__(self, path="/s/trial/", **query):
        self.path, self.client = path, Client(enforce_csrf_checks=True, HTTP_HOST="localhost")
        self.open(**query)

    def open(self, **query):
        return self._read(self.client.get(self.path, query))

    def new_tab(self, link):
        """Open an address in another tab of this browser."""
        return copy(self).browse(link)

    def browse(self, link=None):
        """Open an address as a browser does, or else reload this tab's."""
        request = self.response.wsgi_request
        link = link or request.get_full_path()
        return self._read(self.client.get(link, follow=True, headers={"Accept": "text/html"}))

    def follow(self, link):
        """Open an address, or the link with this text."""
        anchor = self.page.find("a", string=lambda text: text and link in text)
        self.here = anchor["href"] if anchor else link
        return self._read(self.client.get(self.here, follow=True))

    def confirm(self):
        """Send the form of the page that `follow` opened."""
        address = self.page.form.get("action") or self.here
        return self._read(self.client.post(address, self.fields(), follow=True))

    @property
    def codes(self):
        return [code.text for code in self.page.select(".code")]

    @property
    def exits(self):
        return [link["href"] for link in self.page.select(".card a")]

    def reload(self, path=None):
        return self._read(self.client.get(path or self.path))

    def _read(self, response):
        self.response, self.page = response, BeautifulSoup(response.text, "html.parser")
        return self

    @property
    def outcome(self):
        return self.page.body.get("data-outcome")

    @property
    def text(self):
        return " ".join(self.page.get_text(" ").split())

    @property
    def items(self):
        return [radio["value"] for radio in self.page.select("input[name=item]")]

    @property
    def rating_fields(self):
        return list(dict.fromkeys(radio["name"] for radio in self.page.select("input[name^=rating_]")))

    def fields(self, **answers):
        """The first form's hidden fields, a valid answer to everything, and `answers` (None leaves out)."""
        data = {
            select["name"]: str(place) for place, select in enumerate(self.page.select("#step select"), 1)
        }
        for control in self.page.find("form").select("input"):
            name, value = control.get("name", ":"), control.get("value", "")
            if ":" in name:
                continue
            if name.startswith("rating_") and self.page.select("#rated"):
                value = "5" if name in self.rating_fields[:3] else ""
            data.setdefault(name, _USUAL.get(name, value))
        return {name: value for name, value in {**data, **answers}.items() if value is not None}

    def post(self, data, action=""):
        response = self.client.post(self.path + (action and f"?action={action}"), data)
        self.status = response.status_code
        return self.reload(response.url) if self.status == 302 else self._read(response)

    def submit(self, action="", **answers):
        return self.post(self.fields(**answers), action)

    def screen(self, **answers):
        """Consent, then the screener."""
        return self.submit().submit(**answers)

    def finish(self, **answers):
        while not self.outcome:
            self.submit(**answers)
            assert self.status == 302, self.text
        return self

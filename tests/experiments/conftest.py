import json

import pytest

from tests.support.api import Api

ARMS = [{"key": "old"}, {"key": "new", "title": "New lists"}]


@pytest.fixture
def api(admin_user):
    return Api(admin_user)


@pytest.fixture
def launch(api, time):
    """Starts an experiment, and gives its site's client."""

    def make(slug="shop", traffic=100, **design):
        document = {"title": "A shop", "arms": ARMS, "primary": "conversion", **design}
        api("POST", "experiments/", {"slug": slug, "design": document})
        if traffic:
            api.finish(api("POST", f"experiments/{slug}/start/", {"traffic": traffic}))
        return Api(api("POST", f"experiments/{slug}/keys/", {"name": "site"})["secret"])

    return make


@pytest.fixture
def results(api):
    def make(slug="shop", name="results.json", **wish):
        made = api("GET", api.finish(api("POST", f"experiments/{slug}/reports/", wish))["files"][name])
        return json.loads(made) if name.endswith(".json") else made.decode()

    return make

import json

import pytest
from bs4 import BeautifulSoup

from analysis.study_report import files
from core.background.jobs import no_progress


@pytest.fixture
def report(tmp_path):
    def make(study, mode="live"):
        page, figures = files.write(study, mode, tmp_path, no_progress)
        results = json.loads(figures.read_text())
        results["outcomes"] = {outcome["name"]: outcome for outcome in results["outcomes"]}
        return BeautifulSoup(page.read_text(), "html.parser"), results

    return make

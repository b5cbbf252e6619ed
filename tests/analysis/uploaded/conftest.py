import io
import json

import pytest
from bs4 import BeautifulSoup
from django.core.management import call_command


@pytest.fixture
def analyse(tmp_path):
    def run(table, options, *more):
        if isinstance(table, str | bytes):
            path = tmp_path / ("table.csv" if isinstance(table, str) else "table.xlsx")
            path.write_bytes(table.encode() if isinstance(table, str) else table)
            table = path
        call_command("analyse", table, "--out", tmp_path, *options.split(), *more, stdout=io.StringIO())
        run.page = BeautifulSoup((tmp_path / "report.html").read_text(), "html.parser")
        return json.loads((tmp_path / "results.json").read_text())

    return run

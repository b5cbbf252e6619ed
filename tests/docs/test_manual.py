"""The manual agrees with the script that makes its pictures. MkDocs checks the links within it."""

import ast
import re
import tomllib
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
SCREENSHOTS = ROOT / "docs/screenshots"
SCRIPT = ast.parse((ROOT / "docs/make_screenshots.py").read_text(encoding="utf-8"))


def pictures_made():
    calls = [node for node in ast.walk(SCRIPT) if isinstance(node, ast.Call)]
    names = [call.args[1].value for call in calls if ast.unparse(call.func) == "save_picture"]
    return {SCREENSHOTS / f"{name}.png" for name in names}


def pictures_shown():
    return {
        (page.parent / target).resolve()
        for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
        for target in re.findall(r"!\[[^\]]*\]\(([^)]+)\)", page.read_text(encoding="utf-8"))
    }


def test_the_pages_show_exactly_the_pictures_that_the_script_makes():
    assert pictures_made()
    assert pictures_shown() == pictures_made()
    assert set(SCREENSHOTS.glob("*.png")) == pictures_made()


def test_the_script_uses_every_button_and_field_that_the_tutorial_names():
    tutorial = (ROOT / "docs/tutorial/first-study.md").read_text(encoding="utf-8")
    named = {" ".join(name.split()) for name in re.findall(r"\*\*([^*]+)\*\*", tutorial)}
    used = {node.value for node in ast.walk(SCRIPT) if isinstance(node, ast.Constant)}
    assert "Publish" in named
    assert named - used == set()


@pytest.mark.parametrize("name", ["README.md", "CHANGELOG.md"])
def test_links_from_outside_the_site_lead_to_a_file_and_heading(name):
    links = re.findall(r"\]\((?!https?:)([^)#]+)#?([^)]*)\)", (ROOT / name).read_text(encoding="utf-8"))
    assert links
    for path, anchor in links:
        assert (ROOT / path).is_file()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", (ROOT / path).read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_citation_names_the_current_version():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert citation["version"] == project["version"]

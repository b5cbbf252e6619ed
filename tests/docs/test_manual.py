"""The manual agrees with the script that makes its pictures. `mkdocs build --strict` checks its links."""

import ast
import re
import tomllib
from pathlib import Path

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


def test_the_citation_names_the_current_version():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert citation["version"] == project["version"]

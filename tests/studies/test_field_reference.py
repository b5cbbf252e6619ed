"""docs/reference/study-fields.md follows the schema. To rewrite it: STUDYPLATFORM_TEST_RECORD=1."""

import os
import re
from pathlib import Path

from tests.support import field_reference

PAGE = Path(__file__).parents[2] / "docs/reference/study-fields.md"


def test_every_spec_and_field_is_described():
    kinds = field_reference.sections()
    assert [kind.__name__ for kind in kinds if not kind.__doc__] == []
    fields = ((kind, name, field) for kind in kinds for name, field in kind.model_fields.items())
    assert [f"{kind.__name__}.{name}" for kind, name, field in fields if not field.description] == []


def test_the_page_is_that_of_the_schema():
    if os.environ.get("STUDYPLATFORM_TEST_RECORD"):
        PAGE.write_text(field_reference.page(), encoding="utf-8")
    assert PAGE.read_text(encoding="utf-8") == field_reference.page(), "set STUDYPLATFORM_TEST_RECORD=1"


def test_each_link_within_the_page_leads_to_one_section():
    page = field_reference.page()
    anchors = [
        re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in re.findall(r"(?m)^##+ (.*)", page)
    ]
    assert len(anchors) == len(set(anchors))
    assert set(re.findall(r"\]\(#(.*?)\)", page)) == set(anchors)

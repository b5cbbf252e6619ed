"""A row that is left at its defaults may be the control, which must not be lost."""

import pytest

from studies.protocol import parsing
from studies.versioning import drafts
from tests.studies.designer.test_designer import draft, save
from tests.support.designs import design, factor

NEW_FACTOR = {"key": "reasons", "design": "between", "varies": ["explain"]}


@pytest.fixture
def study(films, admin_user):
    document = design(factors=[factor("size", "between", "long", length=["20"])])
    return drafts.create_study(parsing.parse(document), admin_user)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ({"levels-1-sets_explain": "true"}, ["false", "true"]),
        ({"levels-0-sets_explain": "true"}, ["true", "false"]),
        ({"levels-1-title": "One", "levels-2-sets_explain": "true"}, ["false", "false", "true"]),
        ({"levels-0-sets_explain": "true", "levels-1-sets_explain": "false"}, ["true", "false"]),
        ({"levels-0-sets_explain": "true", "levels-1-remove": "on", "levels-2-remove": "on"}, ["true"]),
        ({}, []),
    ],
)
def test_a_new_factor_keeps_its_untitled_control(admin_client, study, rows, expected):
    assert save(admin_client, "add/factors/", **NEW_FACTOR, **rows).status_code == 302
    assert [level["set"]["explain"] for level in draft()["factors"][1]["levels"]] == expected


def test_choosing_the_default_in_a_spare_row_adds_a_level(admin_client, study):
    save(admin_client, "edit/factors/0/", **{"levels-1-sets_length": "10"})
    assert [level["set"] for level in draft()["factors"][0]["levels"]] == [{"length": "20"}, {"length": "10"}]

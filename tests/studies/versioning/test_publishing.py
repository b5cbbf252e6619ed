"""Drafts and published versions."""

from dataclasses import replace

import pytest

from catalogues import storage
from catalogues.models import FittedModel
from core.errors import InputError
from studies.models import Study
from studies.protocol import parsing
from studies.versioning import drafts, publish_checks, publishing
from tests.support.designs import design, publish

pytestmark = pytest.mark.usefixtures("films")


def test_a_half_built_draft_saves_but_does_not_publish():
    study = drafts.create_study(parsing.parse(design(recommenders=[])), None)
    with pytest.raises(InputError, match="no recommender called 'zz_crowd'"):
        publishing.publish(study)
    assert (Study.objects.get().status, study.versions.count()) == ("draft", 0)


def test_a_stale_revision_is_refused():
    study = drafts.create_study(parsing.parse(design()), None)
    drafts.save_draft(study, design(title="First"), 1)
    with pytest.raises(drafts.StaleRevisionError):
        drafts.save_draft(study, design(title="Second"), 1)
    assert Study.objects.get().draft["title"] == "First"


def test_only_a_change_makes_a_version_and_old_ones_stay_as_they_were():
    first = publish(design()).version
    assert publish(design()).version == first
    second = publish(design(title="Changed")).version
    first.refresh_from_db()
    assert (first.protocol.title, second.number, FittedModel.objects.count()) == ("A trial", 2, 1)
    with pytest.raises(TypeError):
        first.save()


def test_a_version_keeps_its_catalogue_until_the_study_is_published_again(films, film_source):
    study = publish(design())
    newer = storage.save("films", replace(film_source, items=film_source.items[::-1]))
    assert publishing.has_changes(study)
    assert "films, revision 2" in publish_checks.advice(study.draft_protocol())[0].message
    assert [version.catalogue for version in publish(design()).versions.all()] == [films, newer]
    assert FittedModel.objects.count() == 2


def test_publishing_again_leaves_a_paused_study_paused():
    publishing.set_status(publish(design()), "paused")
    assert publish(design(title="Changed")).status == "paused"

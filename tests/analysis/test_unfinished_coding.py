"""A comment that nobody has judged for a code is unknown, and never a no."""

import csv
import importlib
import io
from dataclasses import asdict
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection
from scipy import stats

from analysis.coding import for_report
from analysis.coding.consensus import Consensus
from analysis.models import Code, Comment, Reading, ThemeSearch
from analysis.qualitative.suggestions import Passage, SuggestedTheme, Suggestions
from studies.models import Participant
from studies.quality import exclusions
from surveys.models import Answer
from tests.analysis.test_coding import final, shown, upload
from tests.support.commented import Member, commented, scored_and_commented
from tests.support.designs import CONSENT, OPINION
from tests.support.visitor import Visitor

pytestmark = pytest.mark.usefixtures("films")


def accept(member, name, *texts):
    """Accept a suggested theme that has these comments."""
    passages = [Passage(member.comment(text).key, 0, len(text)) for text in texts]
    result = asdict(Suggestions("words", "english", [], [], [SuggestedTheme(name, [name], passages)]))
    search = ThemeSearch.objects.create(study=member.study, mode="live", method="words", result=result)
    member.post(f"suggested/{search.pk}/0/", name=name, passage=list(range(len(texts))))


def undecided(name):
    consensus, code = Consensus(Comment.objects.all()), Code.objects.get(name=name)
    return {each.text for each in Comment.objects.all() if not consensus.is_decided(each.pk, code.pk)}


def agreement(study):
    everybody = {each: each for each in Participant.objects.values_list("public_id", flat=True)}
    return {
        each.name: each.comments for each in for_report.comment_set(study, "live", everybody).effort.agreement
    }


@pytest.mark.slow
def test_a_theme_has_no_share_or_test_until_every_comment_is_judged(report):
    study = scored_and_commented(
        zz_left=[(2, f"L{at} words") for at in range(6)], zz_right=[(4, f"R{at} words") for at in range(6)]
    )
    one = Member(study, "one")
    for at in range(5):  # as a search would find them
        one.code(f"L{at}", "Lost")
    page, results = report(study)
    [theme] = results["joint_display"]["themes"]
    [spread] = theme["spreads"]
    assert (spread["raised"], spread["unknown"], theme["undecided"]) == ([5, 0], [1, 6], 7)
    assert (spread["effects"], spread["p_holm"], theme["versus"]) == ([], {}, [])
    assert ("Raised by" in page.text, "5 (83%)" in page.text) == (False, False)
    assert ("5 so far, 1 unknown" in page.text, "at least 5 testers" in page.text) == (True, True)

    for text in ["L5", *(f"R{at}" for at in range(6))]:
        one.code(text)
    page, results = report(study)
    [spread] = results["joint_display"]["themes"][0]["spreads"]
    assert spread["p_holm"]["group"] == pytest.approx(stats.fisher_exact([[5, 1], [0, 6]]).pvalue)
    assert ("5 (83%)" in page.text, "not finished" in page.text) == (True, False)

    one.code("R0", "Late")
    lost, late = report(study)[1]["joint_display"]["themes"]
    assert (lost["spreads"][0]["p_holm"], late["undecided"]) == ({"group": 2 * spread["p_holm"]["group"]}, 11)


@pytest.mark.slow
def test_a_tester_with_two_comments_is_known_once_one_raises_the_theme_or_both_are_judged(report):
    study = commented(steps=[CONSENT, OPINION, OPINION | {"key": "again"}])
    for name in "abcd":
        Visitor().submit().submit(easy=3, comment=f"{name}1 words").submit(easy=3, comment=f"{name}2 words")
    one = Member(study, "one")
    one.code("a1", "Slow")
    for text in ("b1", "b2", "c1", "d1", "d2"):
        one.code(text)
    [theme] = report(study)[1]["joint_display"]["themes"]
    assert (sum(theme["spreads"][0]["unknown"]), theme["undecided"]) == (1, 1)
    one.code("c2")
    [theme] = report(study)[1]["joint_display"]["themes"]
    assert (theme["undecided"], len(theme["spreads"][0]["effects"])) == (0, 1)


@pytest.mark.slow
def test_testers_who_were_never_asked_do_not_count_as_not_raising_a_theme(report):
    study = commented("a words", "b words", "", "")
    last = Participant.objects.latest("pk")
    Answer.objects.filter(visit__participant=last, question="comment").update(missing_reason="not_shown")
    one = Member(study, "one")
    one.code("a words", "Slow")
    one.code("b words")
    [theme] = report(study)[1]["joint_display"]["themes"]
    assert (sum(theme["spreads"][0]["people"]), theme["versus"][0]["comparison"]["n"]) == (3, 3)


def test_a_coder_has_no_vote_on_a_code_that_was_made_after_they_finished():
    study = commented("a", "b", "c", "d")
    one, two = Member(study, "one"), Member(study, "two")
    for text in "abc":
        one.code(text, "Dull")
        two.code(text, "Dull")
    accept(two, "Slow", "a", "b", "d")
    assert {text for text, name in final() if name == "Slow"} == {"a", "b", "d"}
    assert (undecided("Slow"), agreement(study)) == ({"c"}, {"Dull": 3})
    page = one.get(show="unread")
    assert (len(shown(page)), page.text.count("New since you did this comment: Slow.")) == (4, 3)

    one.code("a")  # Now it is a no, and so a tie.
    one.code("c")
    assert (undecided("Slow"), shown(one.get("agreement/"))) == ({"a"}, ["a"])
    two.post(f"codebook/{Code.objects.get(name='Slow').pk}/", action="confirm")
    assert agreement(study) == {"Dull": 3, "Slow": 2, "All used codes together": 3}


def test_a_merge_gives_no_vote_to_a_coder_who_judged_only_one_of_the_codes():
    study = commented("a", "b", "c")
    one, two = Member(study, "one"), Member(study, "two")
    one.code("a", "Slow")
    one.code("b")
    one.code("c")
    accept(two, "Lag", "b")
    slow, lag = Code.objects.all()
    two.post(f"codebook/{lag.pk}/", action="merge", target=slow.pk)
    assert (final(), undecided("Slow")) == ({("a", "Slow"), ("b", "Slow")}, {"c"})


def test_a_code_that_is_split_off_keeps_the_votes_on_the_whole():
    one = Member(commented("a", "b", "c", "d"), "one")
    one.code("d")
    one.code("a", "Slow")
    one.code("b", "Slow")
    one.code("c")
    one.post(f"codebook/{Code.objects.get().pk}/", action="split", target="Lag", comment=one.comment("b").pk)
    assert (undecided("Slow"), undecided("Lag")) == ({"d"}, {"d"})


def test_the_export_tells_undecided_from_no(tmp_path):
    one = Member(commented("a", "b", "c", "d"), "one")
    one.code("a")
    one.code("b", "Slow")
    one.code("c")
    call_command("export", "trial", "--out", tmp_path, stdout=io.StringIO())
    rows = csv.DictReader(io.StringIO((tmp_path / "comments.csv").read_text("utf-8-sig")))
    assert {row["text"]: (row["codes"], row["undecided_codes"]) for row in rows} == {
        "a": ("", "Slow"),
        "b": ("Slow", ""),
        "c": ("", ""),
        "d": ("", "Slow"),
    }


def test_a_table_keeps_what_was_not_judged():
    one = Member(commented("a", "b"), "one")
    one.code("a")
    stale = one.get("table/", download="own").text
    one.code("b", "Slow")
    table = one.get("table/", download="own").text
    rows = csv.DictReader(io.StringIO(table.lstrip("\ufeff")))
    assert {row["text"]: row["not_judged"] for row in rows} == {"a": "Slow", "b": ""}
    for text in (stale, table):
        upload(one, text)
        assert undecided("Slow") == {"a"}
    Code.objects.all().delete()
    Reading.objects.all().delete()
    upload(one, table)
    assert undecided("Slow") == {"a"}
    upload(one, f"comment,code,coder\n{one.comment('a').key},,one\n{one.comment('b').key},Slow,one\n")
    assert undecided("Slow") == set()


@pytest.mark.slow
def test_agreement_leaves_out_excluded_testers(report):
    study = commented("a", "b", "c", "d", "e")
    one, two = Member(study, "one"), Member(study, "two")
    for member, given in ((one, "abe"), (two, "ab")):
        for text in "abcde":
            member.code(text, *(["Slow"] if text in given else []))
    exclusions.decide(one.comment("e").participant, "exclude", "A test", None)
    page = one.get("agreement/")
    assert ("100%" in page.text, "80%" in page.text, shown(page)) == (True, False, [])
    [figures] = report(study)[1]["joint_display"]["coding"]["agreement"]
    assert (figures["comments"], figures["alpha"]) == (4, 1)


def test_a_stored_accepted_theme_gets_its_comments_back():
    study = commented("a", "b")
    one, two = Member(study, "one"), Member(study, "two")
    one.code("a", "Dull")
    accept(two, "Slow", "a", "b")
    Reading.unjudged_codes.through.objects.all().delete()  # as release 0.1.0 stored it
    assert ("a", "Slow") not in final()
    migration = importlib.import_module("analysis.migrations.0010_unjudged_codes")
    migration.mark_accepted_codes(apps, SimpleNamespace(connection=connection))
    assert (final(), undecided("Dull")) == ({("a", "Dull"), ("a", "Slow"), ("b", "Slow")}, {"b"})

"""Publishing a changed design: listing its changes, declaring them harmless, renames and fixed lists."""

import io
import json
from importlib import import_module

import pytest
import yaml
from bs4 import BeautifulSoup
from django.apps import apps
from django.core.management import CommandError, call_command

from analysis.data.dataset import Dataset
from core.background import jobs
from core.errors import InputError
from core.tables.uploads import Upload
from studies import versions
from studies.enrolment import headcount
from studies.models import Participant, Study, UploadedList
from studies.monitoring import figures
from studies.versioning import drafts, list_uploads, publish_checks, publishing
from studies.versioning.history import History
from tests.support.api import Api
from tests.support.designs import (
    CONSENT,
    OPINION,
    PICK,
    PROLIFIC,
    SCREENER,
    block,
    design,
    factor,
    publish,
    quota,
)
from tests.support.visitor import Visitor

pytestmark = pytest.mark.usefixtures("films")
HOME = "/admin/studies/trial/"


@pytest.fixture(autouse=True)
def _jobs_run_at_once(monkeypatch):
    monkeypatch.setattr(jobs, "send", jobs.run)


@pytest.fixture
def items(films):
    return list(films.items.values_list("key", flat=True)[:4])


@pytest.fixture
def command(tmp_path):
    """Run `study` with --json. A document among the arguments becomes a file."""

    def run(*arguments):
        for document in (each for each in arguments if isinstance(each, dict)):
            (tmp_path / "study.yaml").write_text(yaml.safe_dump(document))
        named = [tmp_path / "study.yaml" if isinstance(each, dict) else each for each in arguments]
        call_command("study", *named, *["--json"] * (arguments[0] != "export"), stdout=(out := io.StringIO()))
        return yaml.safe_load(out.getvalue()) if arguments[0] == "export" else json.loads(out.getvalue())

    return run


def worded(text):
    document = design(recommenders=[], steps=[CONSENT, OPINION])
    document["questionnaires"][1]["questions"][0]["text"] = text
    return document


def with_a_tester(document, owner=None):
    study = publish(document, owner)
    Visitor().finish()
    return study


def judgements(study):
    return list(study.audit.filter(action="harmless").order_by("pk").values_list("detail", flat=True))


def test_the_command_lists_changes_and_takes_declarations(command):
    study = with_a_tester(worded("Esay."))
    with pytest.raises(CommandError, match="did you mean 'question:easy'"):
        command("import", worded("Easy."), "--publish", "--harmless", "question:eas", "--reason", "A typo")
    with pytest.raises(CommandError, match="Give a reason"):
        command("import", worded("Easy."), "--publish", "--harmless", "question:easy")
    assert study.versions.count() == 1
    [change] = command("import", worded("Easy."), "--publish")["changes"]
    assert (change["part"], change["against"], change["is_harmless"]) == ("question:easy", [1], False)
    assert change["details"] == ["Text: “Esay.” became “Easy.”"]
    assert change["measures"] == ["opinion.ease", "opinion.easy"]
    for _ in range(2):
        done = command(
            "import", worded("Easy."), "--publish", "--harmless", "question:easy", "--reason", "A typo"
        )
        assert (done["version"], done["changes"][0]["reasons"]) == (2, ["A typo"])
    [change] = command("harmless", "trial", "question:easy", "--withdraw", "--reason", "It was not")[
        "changes"
    ]
    assert not change["is_harmless"]
    assert judgements(study) == [
        "question:easy in version 2, against version 1, is harmless: A typo",
        "question:easy in version 2, against version 1, is not harmless after all: It was not",
    ]


def test_a_declaration_outlives_a_rename_and_another_layout_cannot_be_declared(command):
    with_a_tester(worded("Esay."))
    with_a_tester(worded("Easy."))
    command("harmless", "trial", "question:easy", "--reason", "A typo")
    document = worded("Easy.") | {"renamed": [{"kind": "question", "old": "easy", "new": "simple"}]}
    with pytest.raises(CommandError, match="still has its old key"):
        command("import", document, "--publish")
    document["questionnaires"][1]["questions"][0]["key"] = "simple"
    command("import", document, "--publish")
    [change] = command("changes", "trial")["changes"]
    assert (change["part"], change["against"], change["is_harmless"]) == ("question:simple", [1], True)
    command("import", document | {"factors": [factor("f", "between", "a", "b")]}, "--publish")
    with pytest.raises(CommandError, match="cannot be pooled"):
        command("harmless", "trial", "factor:f", "--reason", "Please")


def test_the_admin_publishes_a_change_of_meaning_only_once_it_is_confirmed(admin_client):
    study = with_a_tester(worded("Esay."))
    drafts.save_draft(study, worded("Easy."), study.revision)
    assert "analysed apart for: opinion.ease, opinion.easy" in admin_client.get(HOME).text
    page = BeautifulSoup(
        admin_client.post(f"{HOME}publish/", {"revision": study.revision}).text, "html.parser"
    )
    form = {each["name"]: each.get("value", "") for each in page.select("form[action$='publish/'] input")}
    assert "“Esay.” became “Easy.”" in page.text
    assert "Give a reason" in admin_client.post(f"{HOME}publish/", form).text
    assert study.versions.count() == 1
    admin_client.post(f"{HOME}publish/", form | {f"reason-{form['harmless']}": "A typo"})
    assert "A typo" in admin_client.get(f"{HOME}changes/").text
    for fields, expected in (({"withdraw": ""}, "Analysed apart:"), ({}, "Declared harmless:")):
        sent = {"change": form["harmless"], "reason": "On reflection", **fields}
        assert expected in admin_client.post(f"{HOME}changes/harmless/", sent, follow=True).text
    assert set(study.audit.filter(action="harmless").values_list("who", flat=True)) == {"admin"}


def test_the_api_lists_changes_and_takes_declarations(admin_user):
    study, api, url = with_a_tester(worded("Esay."), admin_user), Api(admin_user), "studies/trial/"
    draft = api("PUT", f"{url}draft/", {"revision": study.revision, "document": worded("Easy.")})
    assert [change["part"] for change in draft["changes"]] == ["question:easy"]
    claim = {"part": "question:easy", "reason": "A typo"}
    for faulty in ({"part": "step:x"}, {"reason": " "}, {"against": 7}):
        api("POST", f"{url}versions/", {"harmless": [claim | faulty]}, 400)
    started = api("POST", f"{url}versions/", {"harmless": [claim]})
    api.finish(started)
    assert started["changes"] == draft["changes"]
    assert api("GET", f"{url}changes/")["changes"][0]["reasons"] == ["A typo"]
    [change] = api("POST", f"{url}changes/", claim | {"withdraw": True})["changes"]
    assert not change["is_harmless"]


def listed(*levels, **sections):
    recommenders = [{"key": "own", "type": "fixed"}]
    steps = [CONSENT, {**PICK, "recommender": "own"}]
    return (
        design(recommenders=recommenders, factors=[factor("group", "between", *levels)], steps=steps)
        | sections
    )


def upload(*rows, header="condition,item", **options):
    table = "\n".join([header, *map(",".join, rows)])
    return list_uploads.replace(Study.objects.get(), "own", Upload(table.encode(), "lists.csv"), **options)


def shown():
    """Return the list that a new tester of each of two conditions gets."""
    return {
        Participant.objects.latest("pk").levels["group"]: v.items for v in (Visitor().submit() for _ in "12")
    }


def test_lists_are_part_of_the_version_and_testers_keep_theirs(command, items):
    command("import", listed("a", "b"))
    upload(("a", items[0]))
    with pytest.raises(CommandError, match="'own' has no list for the condition b"):
        command("import", listed("a", "b"), "--publish")
    upload(("a", items[0]), ("b", items[1]))
    first = command("import", listed("a", "b"), "--publish")
    assert shown() == {"a": items[:1], "b": items[1:2]}

    notes = upload(("a", items[2]), ("b", items[1]))
    study = Study.objects.get()
    assert "The recommender own changed (Lists) in version 2" in notes[-1]
    assert study.version.hash != first["hash"] == study.versions.first().hash
    assert study.audit.filter(action="lists").count() == 3
    assert shown() == {"a": items[2:3], "b": items[1:2]}
    old = versions.load(study.versions.first().pk).taking_uploads("own")["own"]
    assert [each.items for each in old.lists] == [items[:1], items[1:2]]
    again = command("import", command("export", "trial"), "--publish")
    assert (again["version"], again["hash"]) == (2, study.version.hash)


def test_a_renamed_level_keeps_its_lists_and_one_that_is_cut_off_blocks_publishing(command, items):
    recommenders = [{"key": "own", "type": "fixed", "items": items[:1]}]
    publish(listed("a", "b", recommenders=recommenders))
    upload(("b", items[1]))
    shown()
    with pytest.raises(CommandError, match="the list of 'own' for group=b matches no condition"):
        command("import", listed("a", "new", recommenders=recommenders), "--publish")
    renamed = [{"kind": "level", "of": "group", "old": "b", "new": "new"}]
    for _ in range(2):
        done = command("import", listed("a", "new", recommenders=recommenders, renamed=renamed), "--publish")
        assert (done["version"], done["changes"]) == (3, [])
    assert shown() == {"a": items[:1], "new": items[1:2]}


def test_replacing_people_s_lists_is_a_change_and_adding_people_is_none(items):
    ids, header = [letter * 24 for letter in "abc"], "person,item"
    steps = [CONSENT, OPINION, {**PICK, "recommender": "own"}]
    drafts.create_study(
        drafts.completed(listed("a", steps=steps, recruitment={"source": PROLIFIC}), None), None
    )
    upload((ids[0], items[0]), header=header)
    publishing.publish(study := Study.objects.get())
    assert Visitor(PROLIFIC_PID=ids[0]).submit().submit().items == items[:1]
    upload(*((each, items[0]) for each in ids), header=header)
    started = Visitor(PROLIFIC_PID=ids[1]).submit()
    assert study.versions.count() == 1
    upload(*((each, items[1]) for each in ids), header=header)
    assert [str(change.difference.part) for change in History(study).changes()] == ["recommender:own"]

    document = Study.objects.get().draft_protocol().model_dump()
    document["recommenders"][0]["key"] = "ours"
    publish(document | {"renamed": [{"kind": "recommender", "old": "own", "new": "ours"}]})
    assert started.submit().items == items[:1]
    assert Visitor(PROLIFIC_PID=ids[2]).submit().submit().items == items[1:2]


def test_lists_from_before_they_were_part_of_a_version_are_still_served(command, items):
    study = publish(listed("a", "b", recommenders=[{"key": "own", "type": "fixed", "items": items[:1]}]))
    UploadedList.objects.create(
        study=study, recommender="own", levels={"group": "b"}, entries=[[items[1], "Why"]]
    )
    import_module("studies.migrations.0012_move_shared_lists").move_lists(apps, None)
    assert shown() == {"a": items[:1], "b": items[1:2]}
    again = command("import", command("export", "trial"), "--publish")
    assert (again["version"], again["hash"], UploadedList.objects.count()) == (1, study.version.hash, 0)


def test_the_lists_of_a_removed_recommender_block_publishing_until_they_are_removed(admin_client, items):
    publish(listed("a", recommenders=[{"key": "own", "type": "fixed", "items": items}]))
    upload(("a", items[1]))
    with pytest.raises(InputError, match="lists for 'own', which is no fixed recommender"):
        publish(design())
    assert "no longer a fixed recommender" in admin_client.get(f"{HOME}lists/").text
    admin_client.post(f"{HOME}lists/", {"remove": "own"})
    assert publish_checks.problems(Study.objects.get().draft_protocol()) == []


def test_places_quotas_and_counts_follow_renames(seeded_testers):
    def named(level, within, question, option, step, **sections):
        document = design(
            recommenders=[],
            factors=[factor("group", "between", level, "b"), factor("w", "within", within, "y")],
            recruitment={"target": 8, "quotas": [quota(f"q_{option}", 4, **{question: option})]},
            steps=[CONSENT, SCREENER, block("w", {**OPINION, "key": step})],
            **sections,
        )
        gender = document["questionnaires"][0]["questions"][1]
        gender["key"], gender["options"][0]["key"] = question, option
        return document

    publish(named("a", "x", "gender", "woman", "opinion"))
    for _ in range(3):
        Visitor().finish()
    late, later = Visitor().submit(), Visitor().submit()
    renames = [
        ("level", "group", "a", "control"),
        ("level", "w", "x", "plain"),
        ("option", "gender", "woman", "female"),
        ("question", "", "gender", "sex"),
        ("step", "", "opinion", "views"),
    ]
    renamed = [dict(zip(("kind", "of", "old", "new"), each, strict=True)) for each in renames]
    study = publish(named("control", "plain", "sex", "female", "views", renamed=renamed))
    assert [late.finish().outcome, later.finish().outcome] == ["completed", "over_quota"]
    assert Visitor().finish(sex="female").outcome == "over_quota"
    for _ in range(4):
        Visitor().finish(sex="man")

    counts = headcount.count(study, "live")
    assert [(each.key, each.completed) for each in counts.conditions] == [("control", 4), ("b", 4)]
    assert [(each.key, each.completed) for each in counts.quotas] == [("q_female", 4)]
    assert {each.key: each.reached for each in figures.steps(study, "live")}["views"] == 8
    dataset = Dataset(study, "live")
    cells = [(row["condition"], row["order_of_levels"]) for row in dataset.participants() if row["analysed"]]
    assert sorted(cells) == sorted([(a, b) for a in ("control", "b") for b in ("plain > y", "y > plain")] * 2)
    assert {row["value"] for row in dataset.answers() if row["question"] == "sex"} == {"female", "man"}
    assert History(study).changes() == []


def test_the_designer_follows_and_records_swapped_levels(admin_client, items):
    study = publish(listed("a", "b", recommenders=[{"key": "own", "type": "fixed", "items": items[:1]}]))
    upload(("b", items[1]))
    shown()
    url = f"{HOME}edit/factors/0/"
    page = BeautifulSoup(admin_client.get(url).text, "html.parser")
    inputs = page.select("form input[name]:not([type=checkbox]):not([type=radio])")
    form = {each["name"]: each.get("value", "") for each in inputs} | {
        "design": "between",
        "orders": "williams",
    }
    form = {name: form[name] for name in form if not name.startswith(("levels-2", "levels-3", "levels-4"))}
    done = admin_client.post(url, form | {"key": "arm", "levels-0-key": "b", "levels-1-key": "a"})
    assert done.status_code == 302, BeautifulSoup(done.text, "html.parser").select(".errorlist")
    study.refresh_from_db()
    assert [each.levels for each in study.draft_protocol().lists] == [{"arm": "a"}]
    publishing.publish(study)
    assert History(study).changes() == []
    seen = {row["factor:arm"]: row["item"] for row in Dataset(study, "live").impressions()}
    assert seen == {"b": items[0], "a": items[1]}


def test_an_added_level_runs_beside_the_old_ones():
    def version(*levels):
        factors = [factor("group", "between", *levels)]
        return publish(design(factors=factors, steps=[CONSENT, OPINION], recruitment={"target": 14}))

    version("a", "b")
    for _ in range(8):
        Visitor().submit()
    version("a", "b", "c")
    for _ in range(6):
        Visitor().submit()
    later = Participant.objects.filter(version__number=2).values_list("levels", flat=True)
    assert sorted(levels["group"] for levels in later) == list("aabbcc")


def test_a_heavier_level_does_not_take_every_new_tester():
    def version(weight):
        levels = [{"key": "a"}, {"key": "b", "weight": weight}]
        factors = [{"key": "group", "design": "between", "levels": levels}]
        publish(design(factors=factors, steps=[CONSENT, OPINION], recruitment={"target": 16}))
        for _ in range(8):
            Visitor().submit()

    version(1)
    version(3)
    later = Participant.objects.filter(version__number=2).values_list("levels", flat=True)
    assert sorted(levels["group"] for levels in later) == list("aabbbbbb")


def test_a_change_that_was_published_before_is_not_listed_or_declared_again(command):
    document = design(steps=[CONSENT, OPINION], analysis={"primary": ["easy"]})
    command("import", document, "--publish")
    Visitor().finish()
    page = next(each for each in document["questionnaires"] if each["key"] == "opinion")
    page["questions"][0]["text"] = "It was fun."
    assert [each["part"] for each in command("import", document, "--publish")["changes"]] == ["question:easy"]
    Visitor().finish()
    document["title"] = "Another title"
    with pytest.raises(CommandError, match="no change of meaning"):
        command("import", document, "--publish", "--harmless", "question:easy", "--reason", "Only a title")
    assert command("import", document, "--publish")["changes"] == []
    dropped = command("import", design(steps=[CONSENT, PICK]))
    assert any("The primary outcome easy" in warning for warning in dropped["warnings"])

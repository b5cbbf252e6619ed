"""From an evaluation, through a study, to an experiment."""

import pytest

from analysis.online import from_study, three_stages
from core.errors import InputError
from studies.study_templates.templates import TEMPLATES
from tests.support.api import Api
from tests.support.designs import design, mixed_design, publish
from tests.support.traffic import event

pytestmark = pytest.mark.slow


def test_one_report_shows_where_the_three_stages_disagree(
    api, time, results, seeded_testers, django_user_model, monkeypatch
):
    recommenders = [{"key": name, "type": name} for name in ("random", "item_knn")]
    started = api(
        "POST",
        "evaluations/",
        {"catalogue": "films", "settings": {"recommenders": recommenders, "checks": [], "max_users": 100}},
    )
    evaluation = api.finish(started)
    slug = api("POST", f"{evaluation['url']}study/", {"recommenders": ["random", "item_knn"]})["slug"]
    api.finish(api("POST", f"studies/{slug}/versions/"))
    api.finish(
        api(
            "POST",
            f"studies/{slug}/rehearse/",
            {"testers": 24, "dropout": 0, "effects": ["satisfaction:algorithm=item_knn:5"]},
        )
    )
    made = api("POST", f"studies/{slug}/experiment/")
    assert [(arm["key"], arm["recommender"]) for arm in made["design"]["arms"]] == [
        ("random",) * 2,
        ("item_knn",) * 2,
    ]
    api("PATCH", f"experiments/{slug}/", {"design": {"planned_users": 400}})
    api.finish(api("POST", f"experiments/{slug}/start/", {"traffic": 100}))
    site = Api(api("POST", f"experiments/{slug}/keys/", {"name": "site"})["secret"])
    events = [
        event(user, "exposure", time.now, arm="item_knn" if user % 2 else "random") for user in range(400)
    ]
    site(
        "POST",
        f"experiments/{slug}/events/",
        {"events": events + [event(user, "click", time.now) for user in range(0, 400, 4)]},
    )
    stages = results(slug)["stages"]
    control, other = stages["rows"]
    assert other["against_control"] == {"offline": 1, "study": 1, "online": -1}
    assert other["figures"]["offline"]["estimate"] == evaluation["metrics"]["item_knn"]["ndcg@10"]
    assert other["figures"]["study"]["estimate"] > control["figures"]["study"]["estimate"]
    assert (control["figures"]["online"]["estimate"], other["figures"]["online"]["estimate"]) == (0.5, 0)
    page = results(slug, "report.html")
    assert (
        "The stages disagree. Against Random, Item neighbours is better offline and in the user "
        "study; worse online." in page
    )
    assert "from simulated testers, not live ones" in page
    api("PATCH", f"experiments/{slug}/", {"design": {"better": {"click_through": "lower"}}})
    assert results(slug)["stages"]["rows"][1]["against_control"] == {"offline": 1, "study": 1, "online": 1}
    monkeypatch.setattr(three_stages, "_MORE_IS_BETTER", ())  # as for a construct of the researcher's own
    stages = results(slug)["stages"]
    assert stages["rows"][1]["against_control"] == {"offline": 1, "study": None, "online": 1}
    assert "is higher with Item neighbours than with Random. Nothing says" in stages["sentences"][1]

    outsider = django_user_model.objects.create(username="web", is_staff=True)
    api("POST", f"experiments/{slug}/members/", {"username": "web", "role": "analyst"})
    theirs = Api(outsider)
    assert b"three stages" not in theirs(
        "GET", theirs.finish(theirs("POST", f"experiments/{slug}/reports/"))["files"]["report.html"]
    )


def test_crossed_conditions_and_lists_side_by_side_become_arms(films, admin_user):
    arms = from_study.make(publish(mixed_design()), admin_user).design.arms
    assert [(arm.key, arm.recommender, arm.settings["reasons"]) for arm in arms[1:3]] == [
        ("zz_a-zz_on", "zz_crowd", "true"),
        ("zz_b-zz_off", "zz_near", "false"),
    ]
    document = TEMPLATES["list-comparison"].document()
    arms = from_study.make(publish(document), admin_user).design.arms
    assert [arm.recommender for arm in arms] == [spec["key"] for spec in document["recommenders"]]
    with pytest.raises(InputError, match="this study has 1 condition"):
        from_study.make(publish(design(slug="one")), admin_user)

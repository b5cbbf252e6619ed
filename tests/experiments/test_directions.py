"""Metrics that are better when lower, and metrics of which nobody has said."""

import json

import pytest
from django.core.management import call_command

from analysis.online import guardrail_checks
from core.errors import InputError
from experiments.models import Experiment
from tests.support.admin import text_of
from tests.support.api import Api
from tests.support.experiment_logs import upload
from tests.support.traffic import event

# Arm b has 60% errors against 20%, and half the latency.
LOG = "user,arm,errors,latency,converted\n" + "".join(
    f"{arm}{n},{arm},{int(n % 5 < errors)},{wait + n % 7},{n % 2}\n"
    for arm, errors, wait in (("a", 1, 200), ("b", 3, 100))
    for n in range(60)
)


def states(results):
    return {each["metric"]: (each["state"], each["limit"]) for each in results["guardrails"]}


@pytest.mark.slow
def test_a_guardrail_without_a_direction_watches_both_ways(api, results):
    upload(LOG, guardrails=["errors", "latency:10"])
    assert states(results()) == {"errors": ("broken", "above"), "latency": ("broken", "below")}
    page = results(name="report.html")
    assert "errors of b is clearly above that of a. The design does not say which way is better" in page
    assert "this is a win" not in page
    api("PATCH", "experiments/shop/", {"design": {"better": {"errors": "lower", "latency": "lower"}}})
    after = results()
    assert states(after) == {"errors": ("broken", "above"), "latency": ("holds", "above")}
    # The limit is 10% above the control's mean.
    control, arm = (each["value"]["estimate"] for each in after["metrics"]["latency"]["arms"])
    assert after["guardrails"][1]["headroom"]["estimate"] == pytest.approx(1.1 * control - arm)


@pytest.mark.slow
def test_the_command_takes_directions_and_tells_wins_from_losses(db, tmp_path, capsys):
    (log := tmp_path / "log.csv").write_text(LOG)
    options = ["--guardrails", "errors:5,Converted", "--lower-is-better", "errors, latency", "--json"]
    call_command("experiment", "upload", "shop", str(log), *options)
    broken, errors, _, latency = json.loads(capsys.readouterr().out)["findings"]
    assert broken["headline"] == "A guardrail is broken. errors of b is clearly more than 5% above that of a."
    assert errors["details"][0] == "Lower is better, so this is a loss for b."
    assert latency["details"][0] == "Lower is better, so this is a win for b."


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lower_is_better": ["erors"]}, "there is no metric called 'erors'"),
        ({"lower_is_better": ["errors"], "higher_is_better": ["errors"]}, "errors cannot be better both"),
        ({"guardrails": ["errors:-5"]}, "margin_percent"),
    ],
)
def test_a_faulty_direction_or_guardrail_is_refused(db, settings, message):
    with pytest.raises(InputError, match=message):
        upload(LOG, **settings)


def test_the_design_form_sets_a_direction(admin_client):
    upload(LOG, higher_is_better=["latency"])
    form = admin_client.get(address := "/admin/experiments/shop/design/").context["form"]
    fields = [field for part in (form, *form.arms, *form.guardrails, form.better) for field in part]
    data = {field.html_name: field.value() for field in fields if field.value() not in (None, False)}
    [errors] = (field.html_name for field in form.better if field.label == "errors")
    data |= {"revision": 1, errors: "lower", "rail0-metric": "errors"}
    page = text_of(admin_client.post(address, data, follow=True))
    assert "errors may rise by 0%" in page
    assert Experiment.objects.get().design.better == {"errors": "lower", "latency": "higher"}


def test_a_running_experiment_alerts_by_its_direction(api, launch, time, django_user_model):
    site = launch(guardrails=[{"metric": "conversion"}], planned_users=600, better={"conversion": "lower"})
    events = [event(user, "exposure", time.now, arm="new" if user % 2 else "old") for user in range(600)]
    events += [event(user, "conversion", time.now) for user in range(0, 600, 4)]
    site("POST", "experiments/shop/events/", {"events": events})

    def alerts(better):
        api("PATCH", "experiments/shop/", {"design": {"better": better}})
        time.advance(minutes=6)
        guardrail_checks.run_due()
        return [alert["message"] for alert in api("GET", "experiments/shop/")["alerts"]]

    assert alerts({"conversion": "lower"}) == []
    assert alerts({}) == ["Conversion rate of New lists is clearly below that of old."]
    events = [event(user, "conversion", time.now) for user in range(1, 600, 2)]
    site("POST", "experiments/shop/events/", {"events": events})
    assert alerts({"conversion": "lower"}) == ["Conversion rate of New lists is clearly above that of old."]
    editor = django_user_model.objects.create(username="editor", is_staff=True)
    api("POST", "experiments/shop/members/", {"username": "editor", "role": "editor"})
    Api(editor)("PATCH", "experiments/shop/", {"design": {"better": {}}}, 409)


def test_a_design_stored_without_directions_opens_and_can_change(api, launch):
    launch(guardrails=[{"metric": "revenue"}])
    stored = Experiment.objects.get()
    del stored.document["better"]
    stored.save()
    assert stored.design.direction("revenue") == 1
    assert api("PATCH", "experiments/shop/", {"design": {"title": "Renamed"}})["design"]["better"] == {}
    assert stored.changes.first().what == "Changed title"


def test_a_new_arm_without_a_key_is_refused_and_not_dropped(admin_client):
    page = admin_client.get(address := "/admin/new-experiment/").context["form"]
    fields = [field for part in (page, *page.arms, *page.guardrails, page.better) for field in part]
    data = {field.html_name: field.value() for field in fields if field.value() not in (None, False)}
    answer = admin_client.post(address, data | {"slug": "shop", "title": "Shop", "arm2-title": "A third arm"})
    assert "Give the arm a key, or empty the row." in text_of(answer)
    assert not Experiment.objects.exists()

"""From a study's conditions to an experiment's arms."""

from typing import Any

from django.db import transaction

from analysis.models import Origin
from catalogues import lineup
from core.errors import InputError
from core.models import User
from experiments import lifecycle
from experiments.design import MAX_ARMS
from experiments.models import Experiment, Role
from studies.models import Study
from studies.protocol import conditions
from studies.protocol.conditions import Levels
from studies.protocol.document import Protocol


def _recommenders(protocol: Protocol, levels: Levels) -> list[str]:
    """Return the recommenders of the first step that varies by condition, or else that shows a list."""
    values = protocol.values(levels)
    steps = [placed.step for placed in protocol.placed_steps() if placed.step.is_shown(values)]
    shown = [(step, list(step.resolved(values).recommenders())) for step in steps]
    varying = [keys for step, keys in shown if keys and keys != list(step.recommenders())]
    return next(iter(varying or [keys for _, keys in shown if keys]), [])


def _arms(protocol: Protocol) -> list[dict[str, Any]]:
    """Return an arm for each condition, or for each list where testers saw several side by side."""
    arms, specs = [], protocol.recommenders_by_key()
    for levels in conditions.cross(protocol.factors):
        titles = [
            (level := factor.level(levels[factor.key])).title or level.key for factor in protocol.factors
        ]
        keys = _recommenders(protocol, levels)
        for key in keys if len(keys) > 1 else [next(iter(keys), "")]:
            suffix = [key] if len(keys) > 1 else []
            # Lists that were uploaded for each tester cannot serve a site's users.
            can_serve = key and all(
                spec.named_items() or not spec.takes_uploads for spec in lineup.family(specs, key)
            )
            arms.append(
                {
                    "key": "-".join([*levels.values(), *suffix])[:64] or "control",
                    "title": " / ".join([*titles, *suffix])[:2_000],
                    "recommender": key if can_serve else "",
                    "settings": protocol.values(levels),
                    "condition": {} if suffix else levels,
                }
            )
    if len({arm["key"] for arm in arms}) < len(arms):
        arms = [arm | {"key": f"arm{place}"} for place, arm in enumerate(arms, start=1)]
    return arms


def make(study: Study, user: User) -> Experiment:
    """Create a draft with an arm for each condition, and the study's team."""
    protocol = study.published().protocol
    arms = _arms(protocol)
    if not 2 <= len(arms) <= MAX_ARMS:
        raise InputError(
            f"An experiment has 2 to {MAX_ARMS} arms, and this study has {len(arms)} condition(s)."
        )
    specs = protocol.recommenders_by_key()
    used = {
        spec.key: spec
        for arm in arms
        if arm["recommender"]
        for spec in lineup.family(specs, arm["recommender"])
    }
    taken = set(Experiment.objects.filter(slug__startswith=study.slug[:56]).values_list("slug", flat=True))
    slugs = [study.slug[:56], *(f"{study.slug[:56]}-{number}" for number in range(2, len(taken) + 2))]
    slug = next(each for each in slugs if each not in taken)
    document = {
        "title": f"{protocol.title[:190]}, online",
        "arms": arms,
        "primary": "click_through",
        "catalogue": protocol.catalogue,
        "recommenders": list(used.values()),
    }
    with transaction.atomic():
        experiment = lifecycle.create(slug, document, user)
        for member in study.memberships.filter(role__in=Role.values).exclude(user=user):
            experiment.members.create(user=member.user, role=member.role)
        Origin.objects.create(experiment=experiment, study=study)
    return experiment

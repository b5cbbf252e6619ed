"""Making a user study from an evaluation."""

from collections.abc import Sequence
from typing import cast

from django.db import transaction

from analysis.models import Evaluation
from analysis.offline import plan as plans
from catalogues import lineup
from catalogues.models import Catalogue
from core.errors import InputError
from core.models import User
from studies.models import Study
from studies.protocol import parsing
from studies.study_templates import templates
from studies.study_templates.forms import free_slug
from studies.versioning import drafts

_CONSTRUCTS = ["satisfaction", "perceived_accuracy", "trust", "novelty", "diversity", "serendipity"]


def make(evaluation: Evaluation, keys: Sequence[str], owner: User, noun: str = "item") -> Study:
    """Create a draft in which each tester gets one of the recommenders."""
    if evaluation.inputs:
        raise InputError(
            "Uploaded lists are for other people than your testers, so they cannot make a study."
        )
    if not set(keys) & set(evaluation.passing):
        raise InputError(f"Choose a recommender that passes: {', '.join(evaluation.passing) or 'none does'}.")
    if unknown := set(keys) - set(evaluation.measured):
        raise InputError(f"The evaluation has no figures for {min(unknown)}.")
    plan, keys = plans.parse(evaluation.settings), list(dict.fromkeys(keys))
    specs = {spec.key: spec for key in keys for spec in lineup.family(plan.specs, key)}
    document = templates.named("two-recommenders").document(nouns=(noun, f"{noun}s"))
    document |= {
        "slug": free_slug(document["title"]),
        "catalogue": cast(Catalogue, evaluation.catalogue).name,
        "recommenders": [spec.model_dump() for spec in specs.values()],
    }
    document["factors"][0]["levels"] = [
        {
            "key": key,
            "title": specs[key].label if key == specs[key].type else key,
            "set": {"recommender": key},
        }
        for key in keys
    ]
    document["recruitment"]["target"] = document["recruitment"]["target"] // 2 * len(keys)
    next(page for page in document["questionnaires"] if page["key"] == "opinion")["library"] = _CONSTRUCTS
    next(step for step in document["steps"] if step["key"] == "pick")["length"] = min(plan.k, 20)
    document["analysis"]["question"] = (
        "Do people experience these recommenders as their offline figures suggest?"
    )
    with transaction.atomic():
        evaluation.studies.add(study := drafts.create_study(parsing.parse(document), owner))
    return study

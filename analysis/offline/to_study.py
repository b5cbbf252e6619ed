"""From an evaluation to a user study, and what that study's report needs of the evaluation."""

from collections.abc import Sequence
from typing import Any, cast

from django.db import transaction

from analysis.models import Evaluation
from catalogues import lineup
from catalogues.models import Catalogue
from core.errors import InputError
from core.models import User
from studies.models import ProtocolVersion, Study
from studies.protocol import parsing
from studies.study_templates import templates
from studies.study_templates.forms import free_slug
from studies.versioning import drafts

_CONSTRUCTS = ["satisfaction", "perceived_accuracy", "trust", "novelty", "diversity", "serendipity"]


def make(evaluation: Evaluation, keys: Sequence[str], owner: User, noun: str = "item") -> Study:
    """A draft in which each tester gets one of the recommenders."""
    if evaluation.inputs:
        raise InputError(
            "Uploaded lists are for other people than your testers, so they cannot make a study."
        )
    if not set(keys) & set(evaluation.passing):
        raise InputError(f"Choose a recommender that passes: {', '.join(evaluation.passing) or 'none does'}.")
    if unknown := set(keys) - set(evaluation.measured):
        raise InputError(f"The evaluation has no figures for {min(unknown)}.")
    plan, keys = evaluation.plan, list(dict.fromkeys(keys))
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


def figures_for(study: Study, versions: Sequence[ProtocolVersion]) -> dict[str, Any] | None:
    """The offline figures of those recommenders that the study has kept as they were evaluated."""
    evaluation = Evaluation.objects.filter(
        studies=study.draft_of_id or study.pk, results__isnull=False
    ).first()
    if evaluation is None:
        return None
    results, evaluated = cast(dict[str, Any], evaluation.results), evaluation.plan.specs
    used = [version.protocol.recommenders_by_key() for version in versions]
    entries, names, cautions = {entry["key"]: entry for entry in results["leaderboard"]}, dict[str, str](), []
    for key in sorted({key for specs in used for key in specs}):
        own = [lineup.identity(specs, key) for specs in used if key in specs]
        same = [name for name in evaluated if all(each == lineup.identity(evaluated, name) for each in own)]
        if same:
            names[key] = key if key in same else same[0]
        else:
            cautions.append(
                f"{key} was not evaluated with the settings that testers met, so it has no offline figure."
            )
    if any(version.catalogue_id != evaluation.catalogue_id for version in versions):
        cautions.append("The offline figures come from another catalogue, or another revision of it.")
    if results["is_simulated"]:
        cautions.append("The offline figures come from simulated ratings.")
    return {
        **{name: results[name] for name in ("title", "users")},
        "k": results["settings"]["k"],
        "split": results["notes"][0],
        "names": names,
        "metrics": {name: entries[name]["metrics"] for name in names.values()},
        "pairs": [
            pair for pair in results["pairs"] if {pair["first"], pair["second"]} <= set(names.values())
        ],
        "cautions": cautions,
    }

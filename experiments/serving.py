"""Assign a user to an arm, and make that arm's list."""

from typing import Annotated, Any

from pydantic import BaseModel, Field, PlainValidator, WithJsonSchema

from catalogues import fitting, storage
from catalogues.models import FittedModel
from catalogues.recommenders import explanations
from catalogues.recommenders.base import Query
from core.errors import ConflictError
from core.schema.request_bodies import Body
from experiments import hashing
from experiments.design import Arm, Design
from experiments.models import Experiment


def _id(value: object) -> str:
    if type(value) not in (str, int) or not 0 < len(str(value)) <= 200:
        raise ValueError("an id is a whole number, or text of 1 to 200 characters")
    return str(value)


_ID_SCHEMA = {"oneOf": [{"type": "string", "minLength": 1, "maxLength": 200}, {"type": "integer"}]}
Id = Annotated[str, PlainValidator(_id), WithJsonSchema(_ID_SCHEMA)]
"""Text or a whole number: 7 and "7" are the same."""


class Rating(Body):
    item: Id
    stars: float = Field(5, ge=0, le=5, description="Leave it out for a click or a purchase.")


class ListRequest(Body):
    length: int = Field(10, ge=1, le=100)
    ratings: list[Rating] = Field(
        [], max_length=5_000, description="What the site knows of the user’s taste."
    )
    exclude: list[Id] = Field([], max_length=5_000, description="Items to leave out, besides the rated ones.")


class SiteUser(Body):
    user: Id


class AssignmentRequest(SiteUser):
    recommend: ListRequest | None = Field(None, description="Give it, even as {}, to get the arm’s list too.")


class Recommended(BaseModel):
    item: str
    title: str
    score: float | None
    explanation: str
    is_fallback: bool


class Assignment(BaseModel):
    arm: str
    in_experiment: bool = Field(description="If not, the arm is the control and the user does not count.")
    settings: dict[str, str]
    items: list[Recommended] | None = Field(
        description="Null unless asked for, and the arm has a recommender that is fitted."
    )
    unknown_items: list[str] = Field(description="Ids that the catalogue lacks. They were passed over.")


def assign(experiment: Experiment, request: AssignmentRequest) -> Assignment:
    """Return a user's arm. Nothing is stored: the hash alone keeps it the same."""
    design = experiment.design
    if experiment.log or not design.arms:
        raise ConflictError("This experiment has no arms to give out.")
    person = hashing.Hasher(experiment).person(request.user)
    is_in = hashing.is_let_in(person, experiment.traffic)
    arm = design.arms[hashing.arm_of(person, [arm.weight for arm in design.arms]) if is_in else 0]
    items, unknown = (
        _recommend(experiment, design, arm, person, request.recommend) if request.recommend else (None, [])
    )
    return Assignment(
        arm=arm.key, in_experiment=is_in, settings=arm.settings, items=items, unknown_items=unknown
    )


def _recommend(
    experiment: Experiment, design: Design, arm: Arm, person: int, request: ListRequest
) -> tuple[Any, list[str]]:
    if not arm.recommender or not experiment.catalogue_id:
        return None, []
    data = storage.load(experiment.catalogue_id).data
    rows = FittedModel.objects.in_bulk(experiment.fitted.values())
    models = {key: rows[pk] for key, pk in experiment.fitted.items()}
    recommender = fitting.assemble(experiment.catalogue_id, arm.recommender, design.specs, models)
    indices = {
        key: data.index_of.get(key) for key in (*(each.item for each in request.ratings), *request.exclude)
    }
    stars = {item: max(1, each.stars) for each in request.ratings if (item := indices[each.item]) is not None}
    context = {
        "study": experiment.slug,
        "mode": "online",
        "participant": f"{person % 2**64:016x}",
        "step": "",
        "condition": arm.key,
    }
    excluded = {item for item in indices.values() if item is not None}
    query = Query(stars, excluded, request.length, person % 2**63, context=context)
    entries = recommender.recommend(query)
    items = [
        Recommended(
            item=data.items[entry.item].key,
            title=data.items[entry.item].title,
            score=entry.score,
            explanation=text,
            is_fallback=entry.is_fallback,
        )
        for entry, text in zip(entries, explanations.explain(recommender, entries, query), strict=True)
    ]
    return items, [key for key, item in indices.items() if item is None]

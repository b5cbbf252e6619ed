"""Fit the recommenders of a study, and bring them back to serve lists."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from catalogues import storage
from catalogues.models import Catalogue, FittedModel
from catalogues.recommenders import RECOMMENDERS
from catalogues.recommenders.base import Recommender
from catalogues.specs import RecommenderSpec
from core.errors import InputError, sentence_end
from core.web import outbound


def _signature(spec: RecommenderSpec) -> str:
    settings = {**spec.model_dump(mode="json", exclude={"key"}), "revision": RECOMMENDERS[spec.type].revision}
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()


def check(catalogue: Catalogue, specs: Sequence[RecommenderSpec], items: Sequence[str] = ()) -> None:
    """Refuse recommenders that cannot work here, and unknown ids among their items or `items`."""
    for spec in specs:
        url = spec.calls()
        if cause := spec.feedback_problem(catalogue.feedback) or (url and outbound.refusal(url)):
            raise InputError(sentence_end(f"{spec.key}: {cause}"))
    named = [*items, *(key for spec in specs for key in spec.named_items())]
    if unknown := [key for key in named if key not in storage.load(catalogue.pk).data.index_of]:
        raise InputError(f"{catalogue.name} has no item with the id {', '.join(unknown[:5])}.")


def is_ready(catalogue: Catalogue, spec: RecommenderSpec) -> bool:
    """Tell whether `fit` would return at once."""
    learns = RECOMMENDERS[spec.type].fit.__func__ is not Recommender.fit.__func__  # type: ignore[attr-defined]
    return not learns or FittedModel.objects.filter(catalogue=catalogue, signature=_signature(spec)).exists()


def fit(catalogue: Catalogue, spec: RecommenderSpec) -> FittedModel | None:
    """Return the model for `spec`, fitted now unless it exists, or None if the recommender learns nothing."""
    kind, signature = RECOMMENDERS[spec.type], _signature(spec)
    if fitted := FittedModel.objects.filter(catalogue=catalogue, signature=signature).first():
        return fitted
    arrays = kind.fit(spec, storage.load(catalogue.pk).data)
    if not arrays:
        return None
    defaults = {"arrays_file": storage.save_arrays("models", arrays)}
    return FittedModel.objects.get_or_create(catalogue=catalogue, signature=signature, defaults=defaults)[0]


def assemble(
    catalogue_id: int, key: str, specs: Mapping[str, RecommenderSpec], models: Mapping[str, FittedModel]
) -> Recommender[Any]:
    """Build the recommender called `key`, with those that it builds on."""
    spec = specs[key]
    return RECOMMENDERS[spec.type](
        spec,
        storage.load(catalogue_id).data,
        _arrays(models[key].arrays_file) if key in models else {},
        [assemble(catalogue_id, base, specs, models) for base in spec.builds_on()],
    )


_arrays = lru_cache(maxsize=16)(storage.load_arrays)

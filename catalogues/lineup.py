"""Several recommenders outside a study: reading them from short texts, and checking them together."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, get_origin

from pydantic import SerializeAsAny, ValidationError, WithJsonSchema

from catalogues.specs import RecommenderSpec
from core.errors import InputError, sentence_end
from core.schema.problems import DocumentError, validation_problems
from core.schema.specs import Problem

Specs = Mapping[str, RecommenderSpec]

AnyRecommender = Annotated[
    SerializeAsAny[RecommenderSpec],
    RecommenderSpec.of_its_type(),
    WithJsonSchema(
        {
            "type": "object",
            "description": "As in a study file, with its type's settings.",
            "properties": {"key": {"type": "string"}, "type": {"type": "string"}},
            "required": ["key", "type"],
        }
    ),
]


def family(specs: Specs, key: str) -> list[RecommenderSpec]:
    """Return a recommender's spec, and those of all that it builds on."""
    keys = [key]
    for each in keys:
        keys += [base for base in specs[each].builds_on() if base not in keys and base in specs]
    return [specs[each] for each in keys]


def learns_from_ratings(specs: Specs, key: str) -> bool:
    """Return whether the catalogue's ratings decide its lists. A fallback that may never run is left out."""
    spec = specs[key]
    if base := spec.reorders():
        return getattr(spec, "goal", "") == "novelty" or learns_from_ratings(specs, base)
    return bool(spec.learns_from)


def identity(specs: Specs, key: str) -> tuple[Any, ...]:
    """Return a recommender's settings and those of its bases, without their keys, for comparing."""
    settings = specs[key].model_dump(exclude={"key", "base", "fallback"})
    return settings, [identity(specs, base) for base in specs[key].builds_on()]


def problems(listed: Sequence[RecommenderSpec]) -> Iterator[Problem]:
    specs, keys = {spec.key: spec for spec in listed}, [spec.key for spec in listed]
    for spec in specs.values():
        causes = [problem.message for problem in spec.problems()]
        causes += [
            f"it builds on {base!r}, which is not listed" for base in spec.builds_on() if base not in keys
        ]
        if any(spec.key in each.builds_on() for each in family(specs, spec.key)):
            causes.append("it ends up building on itself")
        if spec.takes_uploads and not spec.named_items():
            causes.append("it has no items, and only a study can take lists for each person")
        if keys.count(spec.key) > 1:
            causes.append(f"it is listed twice; give each a name of its own, as in other={spec.type}")
        yield from (Problem(("recommenders",), f"{spec.key}: {cause}") for cause in causes)


def as_text(spec: RecommenderSpec) -> str:
    """Write a spec in the form that `from_texts` reads."""
    settings = spec.model_dump(exclude={"key", "type"}, exclude_defaults=True)
    written = ",".join(
        f"{name}={'|'.join(map(str, value)) if isinstance(value, list) else value}"
        for name, value in settings.items()
    )
    head = spec.type if spec.key == spec.type else f"{spec.key}={spec.type}"
    return f"{head}:{written}" if written else head


def _parse(text: str) -> RecommenderSpec:
    head, _, rest = text.partition(":")
    key, _, kind = (part.strip() for part in head.rpartition("="))
    settings: dict[str, Any] = {"key": key or kind, "type": kind}
    fields = RecommenderSpec.registry[kind].model_fields if kind in RecommenderSpec.registry else {}
    for setting in filter(str.strip, re.split(r",(?=\s*\w+\s*=)", rest)):
        name, sign, value = (part.strip() for part in setting.partition("="))
        if not sign:
            raise InputError(f"In {text!r}, write each setting as name=value.")
        is_list = name in fields and get_origin(fields[name].annotation) is list
        settings[name] = value.split("|") if is_list else value
    try:
        return RecommenderSpec.from_data(settings)
    except ValidationError as error:
        raise DocumentError(validation_problems(error), head.strip()) from error
    except ValueError as error:
        raise InputError(sentence_end(str(error))) from error


def from_texts(texts: Sequence[str], listed: Sequence[RecommenderSpec] = ()) -> list[RecommenderSpec]:
    """Parse texts of the form [NAME=]TYPE[:SETTING=VALUE,...]. Add any missing base that is a type's name."""
    plain = (text.split(",") if ":" not in text else [text] for text in texts)
    specs = [*listed, *(_parse(part) for parts in plain for part in parts if part.strip())]
    for spec in specs:
        for base in spec.builds_on():
            if base in RecommenderSpec.registry and all(each.key != base for each in specs):
                specs.append(_parse(base))
    return specs

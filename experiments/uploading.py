"""Make an experiment from an uploaded log. The file itself is not kept, since it holds users' ids."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from django.db import transaction
from django.utils.text import slugify
from pydantic import Field

from catalogues import storage
from core.background import jobs
from core.errors import InputError
from core.files import stored_files
from core.models import User
from core.schema.problems import validated
from core.schema.specs import Line, Spec, suggestion
from core.tables.dates import DateOrder
from core.tables.uploads import Upload
from core.web.forms import entries
from experiments import forgetting, lifecycle, logs, observations
from experiments.design import MAX_ARMS
from experiments.hashing import Hasher
from experiments.logs.reader import Log
from experiments.logs.totals import metric_of
from experiments.models import Experiment

MAX_BYTES = 500 * 2**20

_CONTROL = re.compile(r"(?i)(?<![a-z])(control|ctrl|original|baseline|default|old)(?![a-z])")


class Reading(Spec):
    """What a researcher can say about a log."""

    title: Line = Field("", max_length=200)
    control: Line = Field(
        "",
        description=(
            "By default the arm called control, original, baseline or the like, or else the first by name."
        ),
    )
    weights: list[Annotated[float, Field(gt=0)]] = Field(
        [],
        max_length=MAX_ARMS,
        description="The planned split, control first and then by name. By default, even.",
    )
    primary: Line = Field(
        "", title="Primary metric", description="Such as conversion or retention_7, if one was planned."
    )
    guardrails: list[Line] = Field(
        [],
        max_length=10,
        description="Metrics that must not suffer. Write errors:5 to let one worsen by 5 per cent.",
    )
    lower_is_better: list[Line] = Field(
        [], max_length=100, description="Metrics such as errors, complaints or latency."
    )
    higher_is_better: list[Line] = Field(
        [],
        max_length=100,
        description=(
            "Conversion, revenue, click-through and retention are so already. "
            "A guardrail on a column that is in neither list watches both ways."
        ),
    )
    user_column: Line = Field("", description="If its heading is not user, user_id or the like.")
    arm_column: Line = Field(
        "", description="If its heading is not arm, variant, version, group or the like."
    )
    date_order: DateOrder = Field("auto", description="auto, day_first or month_first.")

    @classmethod
    def from_texts(cls, texts: Mapping[str, Any]) -> "Reading":
        """Build it from a form's fields or a command's options."""
        values = {name: texts[name] or None for name in cls.model_fields}
        lists = ("weights", "guardrails", "lower_is_better", "higher_is_better")
        return validated(cls, values | {name: entries(values[name]) for name in lists})


def _metric(log: Log, heading: str) -> str:
    """Return the log's name for a metric that a researcher has typed."""
    name = metric_of(heading)
    if name == "click_through" and "clicks" in log.table:  # as they are called without exposures
        return "clicks"
    return name


def _guardrail(log: Log, text: str) -> dict[str, Any]:
    with_margin = re.fullmatch(r"(.+):\s*(-?[0-9.]+)\s*%?", text)
    if with_margin and _metric(log, text) not in log.table:
        return {"metric": _metric(log, with_margin[1]), "margin_percent": with_margin[2]}
    return {"metric": _metric(log, text)}


def _directions(log: Log, reading: Reading) -> dict[str, str]:
    lower = {_metric(log, name): "lower" for name in reading.lower_is_better}
    higher = {_metric(log, name): "higher" for name in reading.higher_is_better}
    if both := [name for name in lower if name in higher]:
        raise InputError(f"{both[0]} cannot be better both when it is lower and when it is higher.")
    return lower | higher


def _arms(log: Log, reading: Reading) -> tuple[list[str], list[dict[str, Any]]]:
    """Return the key of each of the log's arms, and the design's arms."""
    if reading.control and reading.control not in log.arms:
        raise InputError(
            f"The log has no arm called {reading.control!r}; {suggestion(reading.control, log.arms)}"
        )
    names = sorted(log.arms, key=lambda name: (name != reading.control, not _CONTROL.search(name), name))
    if len(weights := reading.weights or [1] * len(names)) != len(names):
        raise InputError(f"Give a weight for each of the arms {', '.join(names)}.")
    keys = {name: slugify(name)[:64].strip("-_") for name in names}
    if "" in keys.values() or len(set(keys.values())) < len(keys):
        keys = {name: f"arm{place}" for place, name in enumerate(names, start=1)}
    arms = [
        {"key": keys[name], "title": name[:200], "weight": weight}
        for name, weight in zip(names, weights, strict=True)
    ]
    return [keys[name] for name in log.arms], arms


def create(
    slug: str, upload: Upload, reading: Reading, owner: User | None, progress: jobs.Progress, source: str = ""
) -> Experiment:
    lifecycle.check_slug(slug)
    unsaved, forgotten = Experiment(), forgetting.digests_for(owner)
    columns = reading.user_column, reading.arm_column
    log = logs.read(upload, Hasher(unsaved), progress, *columns, reading.date_order, forgotten)
    keys, arms = _arms(log, reading)
    log_details = {
        "name": upload.name,
        "source": source,
        "arms": keys,
        "table": log.table,
        "columns": observations.metrics_among(log.table),
        "notes": log.notes,
        "cautions": log.cautions,
    }
    document = {
        "title": reading.title or slug,
        "arms": arms,
        "primary": _metric(log, reading.primary),
        "guardrails": [_guardrail(log, text) for text in reading.guardrails],
        "better": _directions(log, reading),
        "planned_users": max(2, len(set(log.arrays["person"][log.arrays["arm"] >= 0].tolist()))),
    }
    with stored_files.Batch(lifecycle.folder(unsaved.salt)) as batch:
        log_details["file"] = storage.save_arrays(batch.place, log.arrays)
        with transaction.atomic():
            batch.keep()
            return lifecycle.create(
                slug, document, owner, salt=unsaved.salt, status=Experiment.Status.UPLOADED, log=log_details
            )

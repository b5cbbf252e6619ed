"""The fields that several steps with items have in common."""

import re
from typing import Annotated, Literal

from pydantic import (
    AfterValidator,
    Field,
)

from core.schema.specs import (
    Advanced,
    Line,
    Pick,
)
from studies.protocol.rules import ItemRule
from studies.protocol.steps.base import Bindable

MAX_LENGTH = 100
MAX_RANK = 5_000

_RANGE = re.compile(r"(\d{1,9})(?:[-–](\d{1,9})(?:/(\d{1,9}))?)?")


def ranks_in(text: str) -> list[int]:
    """Return the ranks that a text such as "1-5, 20, 100-500/100" stands for."""
    ranks: list[int] = []
    for part in filter(None, text.replace(" ", "").split(",")):
        if not (match := _RANGE.fullmatch(part)):
            raise ValueError(f"{part!r} is not a rank; write them like 1-5, 20, 100-500/100")
        first, last, step = int(match[1]), int(match[2] or match[1]), int(match[3] or 1)
        if not 1 <= first <= last <= MAX_RANK or not step:
            raise ValueError(f"ranks run upwards from 1 to {MAX_RANK:,}, and {part} does not")
        ranks += range(first, last + 1, step)
    if len(ranks) > MAX_LENGTH or len(set(ranks)) < len(ranks):
        raise ValueError(f"give at most {MAX_LENGTH} ranks, and none twice")
    return ranks


def _ranks(text: str) -> str:
    ranks_in(text)
    return text


Prompt = Annotated[Line, Bindable(), Field(description="The task, as the tester reads it.")]
Source = Annotated[Line, Pick("recommender"), Bindable(), Field(description="What makes the list.")]
Length = Annotated[
    int,
    Bindable(),
    Field(
        ge=1, le=MAX_LENGTH, title="Items in the list", description="The best ones, unless ranks are given."
    ),
]
Ranks = Annotated[
    Line,
    AfterValidator(_ranks),
    Bindable(),
    Advanced(),
    Field(description="In place of the top items, those at these ranks, such as 1-5, 100-1500/100."),
]
Layout = Annotated[
    Literal["list", "grid", "carousel"], Bindable(), Field(description="How the items are arranged.")
]
Scale = Annotated[Literal["stars", "likes"], Bindable(), Field(description="Five stars, or a yes and a no.")]
OnRequest = Annotated[
    bool,
    Bindable(),
    Field(title="Show facts and descriptions only when asked", description="Each opening is recorded."),
]
Shuffle = Annotated[
    bool,
    Bindable(),
    Advanced(),
    Field(title="Show the list in random order", description="A reload keeps the order."),
]
GiveUp = Annotated[
    bool, Bindable(), Field(title="Let the tester give up", description="The page gets a Give up button.")
]
TimeLimit = Annotated[
    int | None,
    Bindable(),
    Field(
        ge=1,
        le=86_400,
        title="Time limit in seconds",
        description="The server enforces it. Empty means none.",
    ),
]
AnswerKey = Annotated[
    list[ItemRule],
    Field(
        title="Answer key", description="A choice is correct if it meets every rule. None for a free choice."
    ),
]
Filter = Annotated[
    list[ItemRule],
    Field(title="Only items that meet these rules", description="None for the whole catalogue."),
]

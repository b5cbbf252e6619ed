"""The steps in which testers work with items, as a document describes them."""

import re
from collections.abc import Iterator, Mapping
from itertools import permutations
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field

from catalogues.specs import INFLUENCE_PLACEHOLDERS, PLACEHOLDER, PLACEHOLDERS
from core.schema.specs import Advanced, Keyed, Line, Pick, Problem, WebAddress, suggestion
from studies.protocol.measures import Measure
from studies.protocol.questions.questionnaires import Questionnaire
from studies.protocol.rules import ItemRule, ShowIf, all_hold
from studies.protocol.steps import task_measures
from studies.protocol.steps.step_types import Bindable, Show, StepSpec, Variable

MAX_LENGTH = 100
MAX_RANK = 5_000
SIDES = "abc"

_RANGE = re.compile(r"(\d{1,9})(?:[-–](\d{1,9})(?:/(\d{1,9}))?)?")


def ranks_in(text: str) -> list[int]:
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
Strategy = Literal["popular", "most_rated", "divisive", "diverse", "random"]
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


def _unmet(field: str, rules: list[ItemRule], items: list[dict[str, Any]]) -> Iterator[Problem]:
    if rules and not any(all_hold(rules, item) for item in items):
        what = "this answer key" if field == "correct" else "these rules"
        yield Problem((field,), f"no item in the catalogue meets {what}")


class ElicitSpec(StepSpec, name="elicit"):
    """The tester rates items that they know, so that lists can be made for them."""

    label = "Learn tastes"
    collects_ratings = True

    prompt: Prompt = "Rate the ones that you know"
    scale: Scale = "stars"
    min_items: Annotated[int, Bindable()] = Field(
        5, ge=1, le=100, title="Ratings needed", description="The tester cannot go on with fewer."
    )
    length: Annotated[int, Bindable()] = Field(
        18, ge=1, le=100, title="Items offered at a time", description="The tester can ask for more."
    )
    strategy: Annotated[Strategy, Bindable()] = Field(
        "popular",
        description="From the pool: popular draws by chance, most_rated goes down it, divisive takes what "
        "people disagree on, diverse takes unlike items. random draws from the whole catalogue.",
    )
    pool: int = Field(
        100, ge=1, le=100_000, description="Items are offered from this many of the most rated first."
    )
    search: Annotated[bool, Bindable()] = Field(
        False, title="Let the tester search by title", description="They can rate what they find."
    )
    layout: Layout = "list"
    only: Filter = []
    show: Show = True
    show_if: ShowIf = []

    def offers(self, how: str) -> bool:
        return how != "chosen"

    def catalogue_problems(self, items: list[dict[str, Any]]) -> Iterator[Problem]:
        if self.min_items > (count := sum(all_hold(self.only, item) for item in items)):
            yield Problem(
                ("min_items",), f"the catalogue has only {count} items" + " that fit" * bool(self.only)
            )


class Variant(Keyed):
    """Another wording of a task. Variants rotate between testers and repeats, apart from the condition."""

    label = "Variant"
    shown_texts = ("prompt",)

    prompt: Line = Field("", description="Empty keeps the step's own.")
    correct: AnswerKey = Field([], description="None keeps the step's own.")


class TaskSpec(StepSpec):
    """What all timed tasks with recommendations share."""

    items_are: ClassVar[str] = "chosen"
    shows_one_at_a_time: ClassVar[bool] = False
    """Whether its stored lists, of one item each, make one list together."""

    prompt: Prompt = ""
    explain: Annotated[bool, Bindable(), Advanced()] = Field(
        False,
        title="Say why each item is recommended",
        description="The explanation is stored as it was shown.",
    )
    explanation: Annotated[
        Literal["own", "because", "attributes", "popularity", "template"], Bindable(), Advanced()
    ] = Field(
        "own",
        description="own: the recommender's. because: the ratings behind the item. attributes: what it "
        "shares with them. popularity: how many rated it. template: your own words.",
    )
    explanation_template: Annotated[Line, Bindable(), Advanced()] = Field(
        "",
        description=(
            "It may hold {because}, {shared}, {title}, {raters}, {users} and any attribute, as {genres}."
        ),
    )
    among_most_rated: Annotated[int | None, Bindable(), Advanced()] = Field(
        None,
        ge=1,
        le=10**7,
        title="Only this many of the most rated items",
        description="Empty means the whole catalogue.",
    )
    only: Filter = []
    allow_repeats: Annotated[bool, Bindable(), Advanced()] = Field(
        False,
        title="Allow items that the tester has rated or been shown",
        description="Otherwise those of earlier pages are left out.",
    )
    feedback: Annotated[bool, Bindable(), Advanced()] = Field(
        False,
        title="Also learn from the tester's choices and ratings in earlier tasks",
        description="A free choice or a first place counts as four stars.",
    )
    practice: Annotated[bool, Advanced()] = Field(
        False,
        title="A practice trial, which is no outcome",
        description="It is exported, and uses up its items.",
    )
    show: Show = True
    show_if: ShowIf = []
    variants: list[Variant] = Field(
        [], max_length=24, description="Wordings and answer keys that take turns, apart from the conditions."
    )

    def offers(self, how: str) -> bool:
        return bool(self.recommenders()) and how in ("shown", self.items_are)

    def source_ranks(self) -> list[int]:
        """The recommender's ranks that make up a list."""
        return ranks_in(getattr(self, "ranks", "")) or list(range(1, getattr(self, "length", 0) + 1))

    def answer_key(self) -> list[ItemRule]:
        return getattr(self, "correct", [])

    def recommenders(self) -> list[str]:
        return [key] if (key := getattr(self, "recommender", "")) else []

    def heading(self) -> str:
        return (
            "" if isinstance(self.prompt, Variable) or any(v.prompt for v in self.variants) else self.prompt
        )

    def time_limit(self) -> int | None:
        return getattr(self, "time_limit_seconds", None)

    def may_give_up(self) -> bool:
        return bool(getattr(self, "allow_give_up", False))

    def rotations(self) -> dict[str, list[str]]:
        return {"variant": [variant.key for variant in self.variants]} if self.variants else {}

    def in_variant(self, key: str) -> Self:
        own = next(variant for variant in self.variants if variant.key == key)
        return self.model_copy(
            update={name: value for name in ("prompt", "correct") if (value := getattr(own, name))}
        )

    def names_ratings(self) -> bool:
        if self.explanation == "template":
            names = PLACEHOLDER.findall(self.explanation_template)
            return self.explain and any(name in INFLUENCE_PLACEHOLDERS for name in names)
        return self.explain and self.explanation in ("because", "attributes")

    def measures(self, questionnaires: Mapping[str, Questionnaire]) -> Iterator[Measure]:
        if self.practice:
            return
        can_fail = self.may_give_up() or bool(self.time_limit())
        yield from self._declared("completed", is_detail=not can_fail)
        if self.answer_key() or any(variant.correct for variant in self.variants):
            yield from self._declared("correct")
        yield from self._declared("seconds")
        yield from self._own_measures(questionnaires)
        yield from self._declared("active_seconds", *self.observed(), is_detail=True)

    def observed(self) -> list[str]:
        """What the browser can see of this task."""
        has_details = bool(getattr(self, "details_on_request", False))
        return [name for name in task_measures.OF_BROWSERS if name != "details_opened" or has_details]

    def _declared(self, *names: str, is_detail: bool = False) -> Iterator[Measure]:
        return task_measures.declared(self.key, *names, is_detail=is_detail)

    def _own_measures(self, questionnaires: Mapping[str, Questionnaire]) -> Iterator[Measure]:
        return self._declared(*(name for name in task_measures.OF_LISTS if name != "overlap"), is_detail=True)

    def problems(self) -> Iterator[Problem]:
        if self.explain is True and self.explanation == "template" and not self.explanation_template.strip():
            yield Problem(("explanation_template",), "the explanation is a template, but there is none")
        for index, variant in enumerate(self.variants):
            if variant.correct and "correct" not in type(self).model_fields:
                yield Problem(("variants", index, "correct"), f"a {self.type} step has no answer key")

    def catalogue_problems(self, items: list[dict[str, Any]]) -> Iterator[Problem]:
        yield from _unmet("only", self.only, items)
        yield from _unmet("correct", self.answer_key(), items)
        for index, variant in enumerate(self.variants):
            for location, message in _unmet("correct", variant.correct, items):
                yield Problem(("variants", index, *location), message)
        if names := PLACEHOLDER.findall(self.explanation_template):
            known = sorted({*PLACEHOLDERS, *(name for item in items for name in item if name != "id")})
            for name in (name for name in names if name not in known):
                yield Problem(
                    ("explanation_template",), f"{{{name}}} stands for nothing; {suggestion(name, known)}"
                )
        if furthest := max(ranks_in(getattr(self, "ranks", "")), default=0):
            fitting = sum(all_hold(self.only, item) for item in items)
            if furthest > min(fitting, self.among_most_rated or fitting):
                yield Problem(("ranks",), f"there are fewer than {furthest:,} items to rank")


class ChooseSpec(TaskSpec, name="choose"):
    """A timed task: the tester picks one item, or several, from a recommender's list."""

    label = "Choose items"

    prompt: Prompt = "Pick one."
    recommender: Source = ""
    length: Length = 10
    min_choices: Annotated[int, Bindable()] = Field(
        1,
        ge=1,
        le=MAX_LENGTH,
        title="Fewest items to choose",
        description="The tester cannot finish with fewer.",
    )
    max_choices: Annotated[int | None, Bindable()] = Field(
        None,
        ge=1,
        le=MAX_LENGTH,
        title="Most items to choose",
        description="Empty means the same as the fewest.",
    )
    layout: Layout = "list"
    details_on_request: OnRequest = False
    allow_give_up: GiveUp = False
    time_limit_seconds: TimeLimit = None
    profile_controls: Annotated[bool, Bindable()] = Field(
        False,
        title="Sliders for how much each rating counts",
        description="From 0 to 200%, for the tester's eight strongest ratings.",
    )
    goal_control: Annotated[Literal["none", "diversity", "novelty", "serendipity"], Bindable()] = Field(
        "none",
        title="A slider that re-ranks for",
        description="The tester sets how far the list follows this goal.",
    )
    ranks: Ranks = ""
    shuffle: Shuffle = False
    correct: AnswerKey = []

    @property
    def most_choices(self) -> int:
        return self.max_choices or self.min_choices

    def worded(self) -> Self:
        is_unfit = self.prompt == type(self).model_fields["prompt"].default and self.most_choices != 1
        return self.model_copy(update={"prompt": "Make your choice."}) if is_unfit else self

    def heading(self) -> str:
        return super().heading() and self.worded().prompt

    @property
    def has_controls(self) -> bool:
        return bool(self.profile_controls) or self.goal_control != "none"

    def _own_measures(self, questionnaires: Mapping[str, Questionnaire]) -> Iterator[Measure]:
        yield from self._declared(
            "chosen_rank", *("list_updates", "overlap") * self.has_controls, is_detail=True
        )
        yield from super()._own_measures(questionnaires)

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if not self.variables():
            if self.min_choices > self.most_choices:
                yield Problem(("max_choices",), "the most to choose is below the fewest")
            if self.min_choices > len(self.source_ranks()):
                yield Problem(("min_choices",), "the list is shorter than the number to choose")


class RateSpec(TaskSpec, name="rate"):
    """The tester rates or judges every item of a recommender's list."""

    label = "Rate each item"
    items_are = "rated"

    prompt: Prompt = "How well does each of these suit you?"
    recommender: Source = ""
    length: Length = 10
    scale: Scale = "stars"
    allow_no_opinion: Annotated[bool, Bindable()] = Field(
        True, title="Offer “No opinion”", description="Otherwise every item needs a rating."
    )
    layout: Layout = "list"
    details_on_request: OnRequest = False
    allow_give_up: GiveUp = False
    time_limit_seconds: TimeLimit = None
    ranks: Ranks = ""
    shuffle: Shuffle = False

    def _own_measures(self, questionnaires: Mapping[str, Questionnaire]) -> Iterator[Measure]:
        yield from self._declared("mean_rating", "precision", "ndcg")
        yield from self._declared("serendipity", is_detail=True)
        yield from super()._own_measures(questionnaires)


class RankSpec(TaskSpec, name="rank"):
    """The tester puts the items of a recommender's list in their own order."""

    label = "Rank items"

    prompt: Prompt = "Put these in order, your favourite first."
    recommender: Source = ""
    length: Length = 5
    top: Annotated[int | None, Bindable()] = Field(
        None, ge=1, le=MAX_LENGTH, title="Places to give", description="Empty means one for every item."
    )
    layout: Layout = "list"
    details_on_request: OnRequest = False
    allow_give_up: GiveUp = False
    time_limit_seconds: TimeLimit = None
    ranks: Ranks = ""
    shuffle: Shuffle = True

    def _own_measures(self, questionnaires: Mapping[str, Questionnaire]) -> Iterator[Measure]:
        yield from self._declared("rank_agreement")
        yield from self._declared("chosen_rank", is_detail=True)
        yield from super()._own_measures(questionnaires)


class CompareSpec(TaskSpec, name="compare"):
    """Two or three unnamed lists side by side. The tester picks one, and may answer questions on them."""

    label = "Compare lists"
    items_are = "shown"

    prompt: Prompt = "Compare these lists."
    between: Annotated[list[Line], Pick("recommender")] = Field(
        [], title="Recommenders", description="Which of them a tester sees, and on which side, is balanced."
    )
    lists: int = Field(2, ge=2, le=3, title="Lists on the page", description="They are called A, B and C.")
    length: Length = 10
    question: Annotated[Line, Bindable()] = Field(
        "Which list do you prefer?", min_length=1, description="It asks for the pick."
    )
    allow_no_opinion: Annotated[bool, Bindable()] = Field(
        False, title="Offer “No preference”", description="Otherwise the tester must pick a list."
    )
    questionnaire: Annotated[Line, Pick("questionnaire", optional=True)] = Field(
        "", description="Asked on the same page, where the lists are called A, B and C."
    )
    details_on_request: OnRequest = True
    ranks: Ranks = ""
    shuffle: Shuffle = False

    def recommenders(self) -> list[str]:
        return self.between

    def asks(self, questionnaires: Mapping[str, Questionnaire]) -> Questionnaire | None:
        return questionnaires.get(self.questionnaire)

    def rotations(self) -> dict[str, list[str]]:
        sides = [" ".join(keys) for keys in permutations(self.between[:6], self.lists)]
        return super().rotations() | ({"sides": sides} if sides else {})

    def _own_measures(self, questionnaires: Mapping[str, Questionnaire]) -> Iterator[Measure]:
        for key in self.between:
            coding = "1 picked, 0 shown but not picked; blank if not shown"
            yield Measure(
                self.key, f"picked_{key}", f"Picked {key}", "binary", "tasks", coding, is_detail=True
            )
        for side in SIDES[: self.lists]:
            about = f"List {side.upper()}"
            yield Measure(self.key, f"{side}_recommender", f"{about}: recommender", "label", "tasks")
            for name, (title, kind, coding) in task_measures.OF_LISTS.items():
                yield Measure(
                    self.key, f"{side}_{name}", f"{about}: {title}", kind, "tasks", coding, is_detail=True
                )
        yield Measure(
            self.key, "picked_list", "The list that was picked", "label", "tasks", "a, b, c or none"
        )
        if questionnaire := self.asks(questionnaires):
            yield from questionnaire.measures(self.key)

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if not self.lists <= len(set(self.between)) == len(self.between) <= 6:
            yield Problem(("between",), f"name from {self.lists} to 6 different recommenders")


class RevealSpec(TaskSpec, name="reveal"):
    """One item at a time: the tester rates it from its explanation, reads its details, and rates it again."""

    label = "Rate, reveal, rate again"
    items_are = "rated"
    shows_one_at_a_time = True

    prompt: Prompt = "How much do you think that you would like this?"
    second_prompt: Annotated[Line, Bindable()] = Field(
        "Now that you know more, how much would you like it?", description="After the details are shown."
    )
    recommender: Source = ""
    length: Annotated[int, Bindable()] = Field(
        3, ge=1, le=20, title="Items to rate", description="Each is rated twice."
    )
    explain: Annotated[bool, Bindable()] = Field(
        True, title="Say why each item is recommended", description="The first rating rests on it."
    )
    show_title: Annotated[bool, Bindable()] = Field(
        True, title="Show the title for the first rating", description="Otherwise it comes with the details."
    )
    allow_no_opinion: Annotated[bool, Bindable()] = Field(
        True, title="Offer “No opinion”", description="For both ratings."
    )
    replace_seen: Annotated[bool, Bindable()] = Field(
        True,
        title="Replace an item that the tester knows already",
        description="The button for it comes with the title.",
    )

    def _own_measures(self, questionnaires: Mapping[str, Questionnaire]) -> Iterator[Measure]:
        yield from self._declared("signed_gap", "absolute_gap")
        details = ("mean_rating", "first_seconds", "second_seconds", "replaced_items", "serendipity")
        yield from self._declared(*details, is_detail=True)
        yield from super()._own_measures(questionnaires)

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if self.show_title is False and self.explain is False:
            yield Problem(
                ("show_title",), "with neither title nor explanation, there is nothing to rate at first"
            )


class Result(Keyed):
    """A value that a prototype reports, which becomes the outcome result_KEY."""

    label = "Result"

    kind: Literal["number", "binary", "text"] = Field(
        "number", description="A value of another kind is left blank."
    )
    title: Line = Field("", description="Its name in reports.")


class PrototypeSpec(TaskSpec, name="prototype"):
    """Your own interface in a frame. It reports events and a result by postMessage."""

    label = "Embedded prototype"

    prompt: Prompt = "Try this out."
    url: Annotated[WebAddress, Bindable()] = Field(
        "", title="Address", description="Testers can see it. The page must allow being framed."
    )
    height: int = Field(560, ge=100, le=3_000, description="In pixels.")
    recommender: Annotated[Line, Pick("recommender", optional=True), Bindable()] = Field(
        "", description="If you choose one, its list is sent to the prototype."
    )
    length: Length = 10
    time_limit_seconds: TimeLimit = None
    results: list[Result] = Field([], max_length=30, description="The values that it reports, as outcomes.")
    ranks: Ranks = ""
    correct: AnswerKey = []

    def observed(self) -> list[str]:
        return ["first_action_seconds"]

    def may_give_up(self) -> bool:
        return True  # a prototype that does not load must not be a dead end

    def _own_measures(self, questionnaires: Mapping[str, Questionnaire]) -> Iterator[Measure]:
        for result in self.results:
            title = result.title or result.key
            yield Measure(
                self.key, f"result_{result.key}", title, result.kind, "tasks", "As the prototype reported it"
            )
        if self.recommender:
            yield from self._declared("chosen_rank", is_detail=True)
            yield from super()._own_measures(questionnaires)

    def problems(self) -> Iterator[Problem]:
        yield from super().problems()
        if not self.url:
            yield Problem(("url",), "the prototype has no address")

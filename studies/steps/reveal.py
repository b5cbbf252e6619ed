"""The task in which a tester rates an item, reads its details, and rates it again."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django import forms
from django.http import QueryDict

from studies.lists.shown_lists import ShownList
from studies.lists.slates import UnsavedSlate
from studies.models import Impression, Judgement
from studies.protocol.steps.reveal import RevealSpec
from studies.simulated_testers.persona import stars_for
from studies.simulated_testers.scene import Move, Scene
from studies.steps.attempts import Attempt, Row, mean
from studies.steps.task import MAX_LISTS, NO_OPINION, TaskForm, TaskStep, rating_field, stars_in

Kind = Judgement.Kind

_SHARE_OF_ITEMS_SEEN = 0.1


class _RatingForm(TaskForm):
    is_known = False


class RevealStep(TaskStep[RevealSpec]):
    """Each item is a list of its own, drawn when its turn comes. The stage follows from its judgements."""

    spec_class = RevealSpec
    template = "studies/steps/reveal.html"

    def first_lists(self) -> list[UnsavedSlate]:
        return [self.slate_builder.draw(self.spec.recommender, after=[])]

    def _has(self, shown: Impression, *kinds: str) -> bool:
        return any((shown.pk, kind) in self.judgements for kind in kinds)

    @property
    def current(self) -> Impression | None:
        """The item that is being rated, or None once the catalogue has run out."""
        is_open = self.impressions and not self._has(self.impressions[-1], Kind.RATING, Kind.SEEN)
        return self.impressions[-1] if is_open else None

    @property
    def is_revealed(self) -> bool:
        return self.current is not None and self._has(self.current, Kind.FIRST_RATING)

    @property
    def done(self) -> int:
        """The number of items that have both ratings."""
        return sum(self._has(shown, Kind.RATING) for shown in self.impressions)

    @property
    def is_empty(self) -> bool:
        return self.current is None and not self.done

    @property
    def stage(self) -> str:
        return f"{self.list_count}-{len(self.judgements)}"

    @property
    def screen(self) -> int:
        return len(self.judgements)

    @property
    def can_replace(self) -> bool:
        """Whether the page offers to replace a known item. It does so at the stage that shows the title."""
        return (
            self.spec.replace_seen
            and self.is_revealed != self.spec.show_title
            and self.list_count < MAX_LISTS
        )

    @property
    def is_last(self) -> bool:
        return self.current is None or (self.is_revealed and self.done + 1 >= self.spec.length)

    def shows_linked_pictures(self) -> bool:
        return self.is_revealed and super().shows_linked_pictures()

    def form(self, data: QueryDict | None, action: str = "") -> forms.Form:
        form = _RatingForm(data, self.outcome(action))
        form.is_known = action == "seen" and self.can_replace
        if self.current:
            other = NO_OPINION if self.spec.allow_no_opinion else ""
            form.fields["rating"] = rating_field("", "stars", other, required=not form.is_known)
        return form

    def context(self, form: forms.Form) -> dict[str, Any]:
        return super().context(form) | {"has_more_stages": not self.is_last}

    def _judgement(self, form: Any) -> tuple[str, float | None]:
        if form.is_known:
            return Kind.SEEN, None
        return Kind.RATING if self.is_revealed else Kind.FIRST_RATING, stars_in(form.cleaned_data["rating"])

    def stays(self, form: Any) -> bool:
        if self.is_last and not form.is_known:
            return False
        drawn = None
        if form.is_known or self.is_revealed:
            shown = [each.item.index for each in self.impressions]
            drawn = self.slate_builder.draw(self.spec.recommender, self.list_count + 1, after=shown)

        def write() -> None:
            self.record(form)
            if drawn and drawn.impressions:
                drawn.store(self.visit, self.now)

        self.change(write)
        return True

    def answers_in_words(self) -> Iterator[tuple[str, object]]:
        # A tester can download this at any time, so it must not tell what their page still hides.
        if self.current and not self.is_revealed and not self.spec.show_title:
            *self.impressions, hidden = self.impressions
            if hidden.explanation:
                yield "Explanation shown", hidden.explanation
        yield from super().answers_in_words()

    def record(self, form: Any) -> None:
        if self.current:
            self.store_judgements([(self.current, *self._judgement(form))])

    @classmethod
    def counted_lists(cls, lists: list[ShownList], is_completed: bool) -> list[ShownList]:
        """Join the lists of one item into a single list, without the items that were replaced."""
        if not lists:
            return []
        items = [item for shown in lists for item in shown.items if Kind.SEEN not in item.judgements]
        failure = next((shown.failure for shown in lists if shown.failure), "")
        latency = mean(shown.latency_ms for shown in lists)
        return [replace(lists[0], items=items, failure=failure, latency_ms=latency)]

    @classmethod
    def measure_values(cls, spec: RevealSpec, attempt: Attempt) -> Row:
        if not attempt.lists:
            return {}
        offered = [(shown, item) for shown in attempt.lists for item in shown.items]
        kept = [(shown, item) for shown, item in offered if Kind.SEEN not in item.judgements]
        ratings = ((item.value(Kind.FIRST_RATING), item.value(Kind.RATING)) for _, item in kept)
        gaps = [first - second for first, second in ratings if first and second]
        times = [shown.stage_seconds(item) for shown, item in kept]
        return {
            "signed_gap": mean(gaps),
            "absolute_gap": mean(map(abs, gaps)),
            "first_seconds": mean(first for first, _ in times),
            "second_seconds": mean(second for _, second in times),
            "replaced_items": len(offered) - len(kept),
        }

    @classmethod
    def simulate(cls, spec: RevealSpec, scene: Scene) -> Move:
        persona, seconds = scene.persona, scene.task_seconds(2)
        if "seen" in scene.page.other_actions and persona.rng.random() < _SHARE_OF_ITEMS_SEEN:
            return Move(seconds, action="seen")
        liking = sum(map(persona.liking, scene.items_on_page()))
        if scene.page.stage == "first":  # Before the details, a tester partly guesses.
            liking += 0.6 * (persona.rng.gauss() + scene.shift("signed_gap"))
        return Move(seconds, {"rating": str(stars_for(liking + 0.6 * scene.shift("mean_rating")))})

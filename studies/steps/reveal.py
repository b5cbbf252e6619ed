from collections.abc import Iterator
from typing import Any

from django import forms
from django.http import QueryDict

from studies.lists.slates import UnsavedSlate
from studies.models import Impression, Judgement
from studies.protocol.steps.tasks import RevealSpec
from studies.steps.task import MAX_LISTS, NO_OPINION, TaskForm, TaskStep, rating_field, stars_in

Kind = Judgement.Kind


class _RatingForm(TaskForm):
    is_known = False


class RevealStep(TaskStep[RevealSpec]):
    """Each item is a list of its own, drawn when its turn comes. The stage follows from its judgements."""

    spec_class = RevealSpec
    template = "studies/steps/reveal.html"

    def first_lists(self) -> list[UnsavedSlate]:
        return [self.drawer.draw(self.spec.recommender, after=[])]

    def _has(self, shown: Impression, *kinds: str) -> bool:
        return any((shown.pk, kind) in self.judgements for kind in kinds)

    @property
    def current(self) -> Impression | None:
        """None once the catalogue has run out."""
        is_open = self.impressions and not self._has(self.impressions[-1], Kind.RATING, Kind.SEEN)
        return self.impressions[-1] if is_open else None

    @property
    def is_revealed(self) -> bool:
        return self.current is not None and self._has(self.current, Kind.FIRST_RATING)

    @property
    def done(self) -> int:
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
        """While the title is hidden, a tester can know the item only once it is revealed."""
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
            other = NO_OPINION * self.spec.allow_no_opinion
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
            drawn = self.drawer.draw(self.spec.recommender, self.list_count + 1, after=shown)

        def write() -> None:
            self.record(form)
            if drawn and drawn.impressions:
                drawn.store(self.visit, self.now)

        self.change(write)
        return True

    def given(self) -> Iterator[tuple[str, object]]:
        # A tester can download this at any time, so it must not tell what their page still hides.
        if self.current and not self.is_revealed and not self.spec.show_title:
            *self.impressions, hidden = self.impressions
            if hidden.explanation:
                yield "Explanation shown", hidden.explanation
        yield from super().given()

    def record(self, form: Any) -> None:
        if self.current:
            self.judge([(self.current, *self._judgement(form))])

"""The step in which a tester rates items that they know, so that lists can be made for them."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict

from catalogues import sampling
from core.translation import translate
from studies.lists import slates
from studies.models import Impression, Judgement, Slate, Visit
from studies.protocol.steps.elicit import ElicitSpec
from studies.simulated_testers.persona import stars_for
from studies.simulated_testers.scene import Move, Scene
from studies.steps.task import MAX_LISTS, ItemStep, rating_field, stars_in

_SEARCH = "_search"
_UNSEEN = "unseen"
_SEARCH_RESULTS = 8


def _field_name(impression: Impression) -> str:
    return f"rating_{impression.item.key}"


class _RatingsForm(forms.Form):
    def __init__(self, data: QueryDict | None, step: "ElicitStep", action: str) -> None:
        super().__init__(data, initial=None if data else step.saved_answers())
        self.needed = min(step.spec.min_items, len(step.impressions))
        self.can_offer_more = step.can_offer_more
        self.can_search = step.spec.search and 0 < step.list_count < MAX_LISTS
        # Enter in the search box presses the page's first button, so text there is a search whichever it was.
        typed = " ".join(self.data.get(_SEARCH, "").replace("\x00", "").split())[:100]
        self.search = typed if self.can_search and action != "more" else ""
        self.wants_more = action == "more" and self.can_offer_more
        self.stays = bool(self.search) or action in ("more", "search")
        for shown in step.impressions:
            self.fields[_field_name(shown)] = rating_field(shown.item.title, step.spec.scale, _UNSEEN, False)

    def clean(self) -> None:
        if any(name.startswith("rating_") and name not in self.fields for name in self.data):
            raise forms.ValidationError(translate("Only the items on this page can be rated."))
        rated = sum(stars_in(answer) is not None for answer in self.cleaned_data.values())
        if not self.stays and rated < self.needed:
            counts = translate(
                "Rate at least {count}; you have rated {number}.", count=self.needed, number=rated
            )
            advice = translate("If you know too few of these, ask for more.") if self.can_offer_more else ""
            raise forms.ValidationError(f"{counts} {advice}".strip())


class ElicitStep(ItemStep[ElicitSpec]):
    spec_class = ElicitSpec
    template = "studies/steps/elicit.html"
    keeps_drafts = True

    def prepare(self) -> list[slates.UnsavedSlate]:
        # Never fewer than must be rated, so that a first list is always enough for somebody who knows it.
        return [self._sample(max(self.spec.length, self.spec.min_items), 1, set())]

    def _drawn(self, items: list[int], number: int, **settings: Any) -> slates.UnsavedSlate:
        slate, rows = Slate(number=number, settings=settings), self.version.catalogue.rows
        return slates.UnsavedSlate(
            slate, [Impression(slate=slate, rank=r, item=rows[i]) for r, i in enumerate(items, 1)]
        )

    def _sample(self, length: int, number: int, on_page: set[int]) -> slates.UnsavedSlate:
        spec, shown = self.spec, (self.history or slates.History.before(self.visit)).shown | on_page
        data, rng = self.version.catalogue.data, slates.random_for(self.visit, number)
        items = sampling.sample(
            data, spec.strategy, length, spec.pool, shown, self.version.candidates(spec.only), rng
        )
        return self._drawn(items, number)

    def _search(self, text: str, number: int, on_page: set[int]) -> slates.UnsavedSlate:
        catalogue, candidates = self.version.catalogue, self.version.candidates(self.spec.only)
        matches = sampling.search(
            catalogue.data, catalogue.searchable_titles, text, candidates, _SEARCH_RESULTS
        )
        above = [catalogue.rows[item].key for item in matches if item in on_page]
        return self._drawn(
            [item for item in matches if item not in on_page], number, search=text, above=above
        )

    @cached_property
    def _last_slate(self) -> Slate | None:
        """The newest list. With search it is queried, since a fruitless search has no impressions."""
        if self.spec.search:
            return self.visit.slates.order_by("number").last()
        return self.impressions[-1].slate if self.impressions else None

    @property
    def list_count(self) -> int:
        return self._last_slate.number if self._last_slate and self.impressions else 0

    @property
    def stage(self) -> str:
        return str(self.list_count)

    @property
    def can_offer_more(self) -> bool:
        candidates = self.version.candidates(self.spec.only)
        total = len(self.version.catalogue.rows) if candidates is None else int(candidates.sum())
        return 0 < self.list_count < MAX_LISTS and len(self.impressions) < total

    def saved_answers(self) -> dict[str, str]:
        """Return the ratings that came with a request for more items, and any sent since."""
        saved = {}
        for shown in self.impressions if self.list_count > 1 else ():
            if stars := self.judgements.get((shown.pk, Judgement.Kind.RATING)):
                saved[_field_name(shown)] = f"{stars:g}"
            elif (shown.pk, Judgement.Kind.UNSEEN) in self.judgements:
                saved[_field_name(shown)] = _UNSEEN
        return saved | (self.visit.draft or {})

    def form(self, data: QueryDict | None, action: str = "") -> forms.Form:
        return _RatingsForm(data, self, action)

    def context(self, form: forms.Form) -> dict[str, Any]:
        cards = [(shown, form[_field_name(shown)]) for shown in self.impressions]
        settings = self._last_slate.settings if self._last_slate else {}
        return {
            "earlier": [card for card in cards if card[0].slate.number < self.list_count],
            "latest": [card for card in cards if card[0].slate.number == self.list_count],
            "searched": settings.get("search"),
            "found_above": [card for card in cards if card[0].item.key in settings.get("above", ())],
        }

    def stays(self, form: Any) -> bool:
        if not form.stays:
            return False
        number, on_page, drawn = self.list_count + 1, {shown.item.index for shown in self.impressions}, None
        if form.search:
            drawn = self._search(form.search, number, on_page)
        elif form.wants_more:
            drawn = self._sample(self.spec.length, number, on_page)

        def write() -> None:
            has_list = drawn is not None and bool(drawn.impressions or form.search)
            answers = {name: answer for name, answer in form.cleaned_data.items() if answer}
            Visit.objects.filter(pk=self.visit.pk).update(draft=None if has_list else answers)
            self.record(form)
            if drawn and has_list:
                drawn.store(self.visit, self.now)

        self.change(write)
        return True

    def answers_in_words(self) -> Iterator[tuple[str, object]]:
        for settings in self.visit.slates.order_by("number").values_list("settings", flat=True):
            if "search" in settings:
                yield "Searched for", settings["search"]
        yield from super().answers_in_words()

    def record(self, form: Any) -> None:
        Judgement.objects.filter(impression__slate__visit=self.visit).delete()
        self.store_judgements(
            (shown, Judgement.Kind.UNSEEN if answer == _UNSEEN else Judgement.Kind.RATING, stars_in(answer))
            for shown in self.impressions
            if (answer := form.cleaned_data[_field_name(shown)])
        )

    @classmethod
    def simulate(cls, spec: ElicitSpec, scene: Scene) -> Move:
        persona, names = scene.persona, list(scene.page.options)
        ratings = {
            name: str(stars_for(persona.liking(scene.items[name.removeprefix("rating_")]), spec.scale))
            for name in persona.known_among(names, spec.min_items)
        }
        return Move(persona.seconds(3 * len(names)), ratings)

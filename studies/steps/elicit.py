from collections.abc import Iterator
from typing import Any

from django import forms
from django.db import transaction
from django.db.models import QuerySet
from django.http import QueryDict

from studies import slates
from studies.models import Impression, Judgement, Visit
from studies.protocol.steps import ElicitSpec
from studies.steps.base import StepType

_MAX_LISTS = 20
_STARS = [(str(stars), stars) for stars in range(1, 6)]


def _field_name(impression: Impression) -> str:
    return f"rating_{impression.item.key}"


class _RatingsForm(forms.Form):
    def __init__(self, data: QueryDict | None, step: "ElicitStep", wants_more: bool) -> None:
        super().__init__(data, initial=None if data else step.saved_ratings())
        self.wants_more, self.needed = wants_more, min(step.spec.min_items, len(step.impressions))
        self.can_offer_more = step.can_offer_more
        for impression in step.impressions:
            self.fields[_field_name(impression)] = forms.TypedChoiceField(
                label=impression.item.title,
                choices=_STARS,
                coerce=int,
                empty_value=None,
                required=False,
                error_messages={"invalid_choice": "Give from one to five stars."},
            )

    @property
    def ratings(self) -> dict[str, int]:
        return {name: stars for name, stars in self.cleaned_data.items() if stars}

    def clean(self) -> None:
        if any(name.startswith("rating_") and name not in self.fields for name in self.data):
            raise forms.ValidationError("Only the items on this page can be rated.")
        if not self.wants_more and len(self.ratings) < self.needed:
            advice = " If you know too few of these, ask for more." * self.can_offer_more
            raise forms.ValidationError(
                f"Rate at least {self.needed}; you have rated {len(self.ratings)}.{advice}"
            )


class ElicitStep(StepType[ElicitSpec]):
    spec_class = ElicitSpec
    template = "studies/steps/elicit.html"

    def prepare(self) -> list[slates.Drawn]:
        # Never fewer than must be rated, so that a first list is always enough for somebody who knows it.
        return [self._draw(max(self.spec.length, self.spec.min_items), number=1)]

    def _draw(self, length: int, number: int) -> slates.Drawn:
        return slates.well_known(self.version, self.visit, length, self.spec.pool, number)

    @property
    def _list_count(self) -> int:
        return self.impressions[-1].slate.number if self.impressions else 0

    @property
    def can_offer_more(self) -> bool:
        return 0 < self._list_count < _MAX_LISTS and len(self.impressions) < len(self.version.catalogue.rows)

    def saved_ratings(self) -> dict[str, int]:
        """Those that came with a request for more items."""
        if self._list_count < 2:
            return {}
        stars = dict(self._judgements.values_list("impression", "value"))
        return {
            _field_name(shown): int(stars[shown.pk] or 0) for shown in self.impressions if shown.pk in stars
        }

    @property
    def _judgements(self) -> QuerySet[Judgement]:
        return Judgement.objects.filter(impression__slate__visit=self.visit)

    def is_outdated(self, data: QueryDict) -> bool:
        return data.get("_lists") != str(self._list_count)

    def form(self, data: QueryDict | None, action: str = "") -> forms.Form:
        return _RatingsForm(data, self, wants_more=action == "more" and self.can_offer_more)

    def context(self, form: forms.Form) -> dict[str, Any]:
        cards = [(shown, form[_field_name(shown)]) for shown in self.impressions]
        return {"cards": cards, "list_count": self._list_count}

    def stays(self, form: Any) -> bool:
        if not form.wants_more:
            return False
        drawn = self._draw(self.spec.length, self._list_count + 1)
        with transaction.atomic():
            # The lock makes a double click add one list, and keeps this from following the last submit.
            is_open = Visit.objects.select_for_update().get(pk=self.visit.pk).submitted_at is None
            if is_open and not self.visit.slates.filter(number=drawn.slate.number).exists():
                self.record(form)
                drawn.store(self.visit)
        return True

    def record(self, form: Any) -> None:
        ratings = form.ratings
        self._judgements.delete()
        Judgement.objects.bulk_create(
            Judgement(impression=shown, kind=Judgement.Kind.RATING, value=ratings[name])
            for shown in self.impressions
            if (name := _field_name(shown)) in ratings
        )

    def given(self) -> Iterator[tuple[str, object]]:
        rated = Judgement.objects.filter(impression__slate__visit=self.visit).order_by("pk")
        for title, stars in rated.values_list("impression__item__title", "value"):
            yield title, f"{stars:g} of 5 stars"

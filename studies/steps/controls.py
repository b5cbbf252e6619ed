"""The sliders with which a tester re-ranks a list."""

from collections.abc import Mapping
from dataclasses import dataclass

from django import forms

from catalogues.recommenders.base import NEUTRAL_STARS
from catalogues.storage import Loaded
from core.translation import translate
from studies.lists.slates import Controls
from studies.models import Slate
from studies.protocol.steps.tasks import ChooseSpec

_MOST_SLIDERS = 8
_GOALS = {
    "diversity": ("Variety", "Most varied"),
    "novelty": ("Fame", "Least known"),
    "serendipity": ("Surprise", "Most surprising"),
}


@dataclass(frozen=True)
class Slider:
    label: str
    low: str
    high: str
    most: int
    step: int
    value: int
    """In per cent, for the list that is shown."""
    item: str = ""

    @property
    def name(self) -> str:
        return f"weight_{self.item}" if self.item else "goal"

    def field(self) -> forms.Field:
        return forms.IntegerField(
            label=self.label, min_value=0, max_value=self.most, initial=self.value, required=False
        )


def sliders(spec: ChooseSpec, slate: Slate, catalogue: Loaded) -> list[Slider]:
    found, now = [], Controls(**slate.settings)
    if spec.goal_control != "none":
        name, high = _GOALS[spec.goal_control]
        found.append(
            Slider(
                translate(name),
                translate("Best matches"),
                translate(high),
                100,
                10,
                round(100 * now.goal_weight),
            )
        )
    if spec.profile_controls:
        felt = [(key, stars) for key, stars in slate.profile if stars != NEUTRAL_STARS]
        for key, stars in sorted(felt, key=lambda pair: (-abs(pair[1] - NEUTRAL_STARS), -pair[1]))[
            :_MOST_SLIDERS
        ]:
            title = catalogue.rows[catalogue.data.index_of[key]].title
            label = translate(
                "You liked {title}" if stars > NEUTRAL_STARS else "You disliked {title}", title=title
            )
            found.append(
                Slider(
                    label,
                    translate("Ignore it"),
                    translate("Count it double"),
                    200,
                    25,
                    round(100 * now.weights.get(key, 1)),
                    key,
                )
            )
    return found


def read(spec: ChooseSpec, shown: list[Slider], given: Mapping[str, int | None]) -> Controls:
    values = {
        each.item: (each.value if (value := given[each.name]) is None else value) / 100 for each in shown
    }
    goal_weight = values.pop("", 0)
    weights = {key: weight for key, weight in values.items() if weight != 1}
    return Controls(weights, spec.goal_control if goal_weight else "", goal_weight)

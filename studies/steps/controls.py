"""The sliders with which a tester re-ranks a list."""

from collections.abc import Mapping
from dataclasses import dataclass

from django import forms

from catalogues.recommenders.base import NEUTRAL_STARS
from catalogues.storage import LoadedCatalogue
from core.translation import gettext_noop, translate
from studies.lists.slates import Controls
from studies.models import Slate
from studies.protocol.steps.choose import ChooseSpec

_MOST_SLIDERS = 8
_GOALS = {
    "diversity": (gettext_noop("Variety"), gettext_noop("Most varied")),
    "novelty": (gettext_noop("Fame"), gettext_noop("Least known")),
    "serendipity": (gettext_noop("Surprise"), gettext_noop("Most surprising")),
}


@dataclass(frozen=True)
class Slider:
    label: str
    low: str
    high: str
    most: int
    step: int
    value: int
    """Its position for the list that is shown, in per cent."""
    item: str = ""
    """The key of the rated item that it weights. The goal's slider has none."""

    @property
    def name(self) -> str:
        return f"weight_{self.item}" if self.item else "goal"

    def field(self) -> forms.Field:
        return forms.IntegerField(
            label=self.label, min_value=0, max_value=self.most, initial=self.value, required=False
        )


def sliders(spec: ChooseSpec, slate: Slate, catalogue: LoadedCatalogue) -> list[Slider]:
    """Return the page's sliders, each at the position that this list was made with."""
    controls = Controls(**slate.settings)
    goal = [_goal_slider(spec.goal_control, controls)] if spec.goal_control != "none" else []
    return goal + (_rating_sliders(slate, controls, catalogue) if spec.profile_controls else [])


def _goal_slider(goal: str, controls: Controls) -> Slider:
    label, high = map(translate, _GOALS[goal])
    return Slider(label, translate("Best matches"), high, 100, 10, round(100 * controls.goal_weight))


def _rating_sliders(slate: Slate, controls: Controls, catalogue: LoadedCatalogue) -> list[Slider]:
    """Return a slider for each of the tester's strongest ratings."""
    ratings = [(key, stars) for key, stars in slate.profile if stars != NEUTRAL_STARS]
    ratings.sort(key=lambda rating: (-abs(rating[1] - NEUTRAL_STARS), -rating[1]))
    low, high, rating_sliders = translate("Ignore it"), translate("Count it double"), []
    for key, stars in ratings[:_MOST_SLIDERS]:
        title = catalogue.rows[catalogue.data.index_of[key]].title
        label = translate(
            gettext_noop("You liked {title}")
            if stars > NEUTRAL_STARS
            else gettext_noop("You disliked {title}"),
            title=title,
        )
        rating_sliders.append(
            Slider(label, low, high, 200, 25, round(100 * controls.weights.get(key, 1)), key)
        )
    return rating_sliders


def read(spec: ChooseSpec, shown: list[Slider], sent: Mapping[str, int | None]) -> Controls:
    """Return where the tester has put the sliders. One that was not sent stays where it was."""
    positions = {
        slider.item: (slider.value if (value := sent[slider.name]) is None else value) / 100
        for slider in shown
    }
    goal_weight = positions.pop("", 0)
    weights = {key: weight for key, weight in positions.items() if weight != 1}
    return Controls(weights, spec.goal_control if goal_weight else "", goal_weight)

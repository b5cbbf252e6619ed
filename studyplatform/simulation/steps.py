"""What a simulated tester does on each type of step."""

from dataclasses import dataclass, field
from functools import singledispatch

from catalogues.models import Item
from studies.protocol.rules import all_hold
from studies.protocol.steps import (
    ChooseSpec,
    ConsentSpec,
    DebriefSpec,
    ElicitSpec,
    StepSpec,
    SurveySpec,
    TextSpec,
)
from studies.protocol.waves import WaveSpec
from studies.versions import Published
from studyplatform.simulation import answers
from studyplatform.simulation.page import Page
from studyplatform.simulation.persona import Persona

_DECLINE = 0.02
_KNOWS_AN_ITEM = 0.45


@dataclass(frozen=True)
class Scene:
    persona: Persona
    page: Page
    version: Published
    items: dict[str, Item]
    levels: dict[str, str]


@dataclass(frozen=True)
class Move:
    seconds: float
    fields: dict[str, str] = field(default_factory=dict)
    action: str = ""


@singledispatch
def act(spec: StepSpec, scene: Scene) -> Move:
    raise NotImplementedError(f"Simulated testers cannot do {spec.type} steps.")


@act.register
def _read(spec: TextSpec | WaveSpec, scene: Scene) -> Move:
    return Move(scene.persona.seconds(3 + len(spec.text) / 20))


@act.register(ConsentSpec)
def _consent(spec: TextSpec, scene: Scene) -> Move:
    return Move(
        _read(spec, scene).seconds, {"consent": "no" if scene.persona.rng.random() < _DECLINE else "yes"}
    )


@act.register
def _debrief(spec: DebriefSpec, scene: Scene) -> Move:
    return _consent(spec, scene) if spec.ask_again else _read(spec, scene)


@act.register
def _survey(spec: SurveySpec, scene: Scene) -> Move:
    page = scene.version.questionnaires[spec.questionnaire]
    given = answers.fill(page, spec.key, scene.persona, scene.levels)
    return Move(scene.persona.seconds(4 + 4 * len(page.questions)), given)


@act.register
def _elicit(spec: ElicitSpec, scene: Scene) -> Move:
    persona, names = scene.persona, list(scene.page.options)
    known = max(min(spec.min_items, len(names)), sum(persona.rng.random() < _KNOWS_AN_ITEM for _ in names))
    stars = {
        name: str(
            min(5, max(1, round(3.5 + 1.2 * persona.liking(scene.items[name.removeprefix("rating_")]))))
        )
        for name in persona.rng.sample(names, known)
    }
    return Move(persona.seconds(3 * len(names)), stars)


@act.register
def _choose(spec: ChooseSpec, scene: Scene) -> Move:
    persona, offered = scene.persona, [scene.items[key] for key in scene.page.options.get("item", ())]

    def tendency(measure: str) -> float:
        return persona.tendency(f"{spec.key}.{measure}", scene.levels)

    seconds = persona.seconds(6 + 1.5 * len(offered), tendency("seconds"))
    right = [item for item in offered if all_hold(spec.correct, item.facts)]
    wrong = [item for item in offered if item not in right]
    # About 5% give up and 15% err; with nothing right on offer, most give up if they may.
    if "give_up" in scene.page.other_actions and tendency("completed") < (-1.65 if right else 0.8):
        return Move(seconds, action="give_up")
    considered = (right if tendency("correct") > -1.05 else wrong) or offered
    return Move(seconds, {"item": max(considered, key=persona.liking).key} if offered else {})

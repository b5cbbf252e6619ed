"""What a simulated tester does on each type of step."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import singledispatch

from catalogues.models import Item
from studies.protocol.steps.step_types import ConsentSpec, DebriefSpec, StepSpec, SurveySpec, TextSpec
from studies.protocol.steps.waves import WaveSpec
from studies.versioning.versions import Published
from studyplatform.simulation import answers
from studyplatform.simulation.page import Page
from studyplatform.simulation.persona import Persona

_DECLINE = 0.02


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
    fields: Mapping[str, str | list[str]] = field(default_factory=dict)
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
    return Move(scene.persona.seconds(4 + 4 * len(page.questions) / len(page.pages())), given)

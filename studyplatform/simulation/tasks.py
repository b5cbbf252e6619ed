"""What a simulated tester does on the steps with items."""

import json

from catalogues.models import Item
from studies.protocol.rules import all_hold
from studies.protocol.steps.tasks import (
    ChooseSpec,
    CompareSpec,
    ElicitSpec,
    PrototypeSpec,
    RankSpec,
    RateSpec,
    RevealSpec,
    TaskSpec,
)
from studyplatform.simulation import answers
from studyplatform.simulation.steps import Move, Scene, act

_KNOWS_AN_ITEM = 0.45
_TRIES_CONTROLS = 0.5
_HAS_SEEN_IT = 0.1


def _stars(liking: float, scale: str = "stars") -> str:
    stars = min(5, max(1, round(3.5 + 1.2 * liking)))
    return str(stars if scale == "stars" else 5 if stars > 3 else 1)


def _tendency(spec: TaskSpec, scene: Scene, measure: str) -> float:
    return scene.persona.tendency(f"{spec.key}.{measure}", scene.levels)


def _shift(spec: TaskSpec, scene: Scene, measure: str) -> float:
    return scene.persona.shift(f"{spec.key}.{measure}", scene.levels)


def _seconds(spec: TaskSpec, scene: Scene, per_item: float) -> float:
    return scene.persona.seconds(6 + per_item * len(scene.page.items), _tendency(spec, scene, "seconds"))


def _gives_up(spec: TaskSpec, scene: Scene, is_solvable: bool = True) -> bool:
    """About 5% do; with nothing right on offer, most give up if they may."""
    return "give_up" in scene.page.other_actions and _tendency(spec, scene, "completed") < (
        -1.65 if is_solvable else 0.8
    )


def _on_page(scene: Scene) -> list[Item]:
    return [scene.items[key] for _, key in scene.page.items]


@act.register
def _elicit(spec: ElicitSpec, scene: Scene) -> Move:
    persona, names = scene.persona, list(scene.page.options)
    known = max(min(spec.min_items, len(names)), sum(persona.rng.random() < _KNOWS_AN_ITEM for _ in names))
    stars = {
        name: _stars(persona.liking(scene.items[name.removeprefix("rating_")]), spec.scale)
        for name in persona.rng.sample(names, known)
    }
    return Move(persona.seconds(3 * len(names)), stars)


def _preferred(spec: TaskSpec, scene: Scene, offered: list[Item]) -> list[Item]:
    """Best first. About 15% err."""
    means_right = _tendency(spec, scene, "correct") > -1.05
    return sorted(
        offered,
        key=lambda item: (
            all_hold(spec.answer_key(), item.facts) != means_right,
            -scene.persona.liking(item),
        ),
    )


@act.register
def _choose(spec: ChooseSpec, scene: Scene) -> Move:
    rng, offered, seconds = scene.persona.rng, _on_page(scene), _seconds(spec, scene, 1.5)
    if scene.page.sliders and "update" in scene.page.other_actions and rng.random() < _TRIES_CONTROLS:
        moved = {
            name: str(rng.randrange(0, most + 1, step)) for name, (most, step) in scene.page.sliders.items()
        }
        return Move(seconds / 2, moved, "update")
    if _gives_up(spec, scene, any(all_hold(spec.correct, item.facts) for item in offered)):
        return Move(seconds, action="give_up")
    count = (
        spec.min_choices
        if spec.most_choices == spec.min_choices
        else rng.randint(spec.min_choices, spec.most_choices)
    )
    return Move(seconds, {"item": [item.key for item in _preferred(spec, scene, offered)[:count]]})


@act.register
def _rate(spec: RateSpec, scene: Scene) -> Move:
    if _gives_up(spec, scene):
        return Move(_seconds(spec, scene, 1), action="give_up")
    mood = 0.4 * _tendency(spec, scene, "mean_rating")
    stars = {f"rating_{i.key}": _stars(scene.persona.liking(i) + mood, spec.scale) for i in _on_page(scene)}
    return Move(_seconds(spec, scene, 3), stars)


@act.register
def _rank(spec: RankSpec, scene: Scene) -> Move:
    if _gives_up(spec, scene):
        return Move(_seconds(spec, scene, 1), action="give_up")
    ordered = sorted(_on_page(scene), key=scene.persona.liking, reverse=True)[: spec.top]
    return Move(_seconds(spec, scene, 4), {f"place_{item.key}": str(n) for n, item in enumerate(ordered, 1)})


@act.register
def _compare(spec: CompareSpec, scene: Scene) -> Move:
    page, sides = spec.asks(scene.version.questionnaires), scene.page.options.get("_list", [])
    if not sides:
        return Move(_seconds(spec, scene, 0))
    given = answers.fill(page, spec.key, scene.persona, scene.levels) if page else {}

    def appeal(number: int) -> float:
        return sum(scene.persona.liking(scene.items[key]) for at, key in scene.page.items if at == number)

    best = max(range(1, spec.lists + 1), key=appeal)
    return Move(
        _seconds(spec, scene, 1) + 4 * len(page.questions if page else ()),
        {**given, "_list": sides[best - 1]},
    )


@act.register
def _reveal(spec: RevealSpec, scene: Scene) -> Move:
    persona, seconds = scene.persona, _seconds(spec, scene, 2)
    if "seen" in scene.page.other_actions and persona.rng.random() < _HAS_SEEN_IT:
        return Move(seconds, action="seen")
    # Before the details, and with the title hidden, a tester can only guess.
    known = sum(map(persona.liking, _on_page(scene)))
    is_first = scene.page.stage == "first"
    guess = 0.6 * (persona.rng.gauss() + _shift(spec, scene, "signed_gap")) if is_first else 0
    return Move(seconds, {"rating": _stars(known + guess + 0.6 * _shift(spec, scene, "mean_rating"))})


@act.register
def _prototype(spec: PrototypeSpec, scene: Scene) -> Move:
    """The frame is never loaded: this sends a result of the declared shape."""
    seconds = scene.persona.seconds(30, _tendency(spec, scene, "seconds"))
    if _gives_up(spec, scene):
        return Move(seconds, action="give_up")
    values: dict[str, object] = {}
    for each in spec.results:
        tendency = _tendency(spec, scene, f"result_{each.key}")
        values[each.key] = {"number": round(10 + 2 * tendency, 2), "binary": tendency > 0}.get(
            each.kind, "Simulated"
        )
    offered = [scene.items[entry["item"]] for entry in scene.page.start.get("items", ())]
    chosen = {"item": _preferred(spec, scene, offered)[0].key} if offered else {}
    return Move(seconds, {"_result": json.dumps({**chosen, "values": values})})

"""Ready-made questions. Publishing copies them into a study, so rewording here changes no running study."""

from importlib.resources import files
from typing import Any

import yaml

from studies.protocol.questions.questionnaires import LIBRARY, Questionnaire

_STANDING = "model-written and not yet validated"


def _add(key: str, about: str, **parts: Any) -> None:
    # An entry's introduction is for researchers: it is not copied into a study.
    introduction = f"{about} The wording is {_STANDING}."
    LIBRARY.add(key, Questionnaire.model_validate({"key": key, "introduction": introduction, **parts}))


def _add_scale(key: str, kind: str, title: str, definition: str, texts: list[str]) -> None:
    questions = [
        {
            "key": f"{key}_{number}",
            "type": kind,
            "construct": key,
            "reversed": text.endswith("(R)"),
            "text": text.removesuffix("(R)").strip(),
        }
        for number, text in enumerate(texts, start=1)
    ]
    origin = f"studyplatform's library: {_STANDING}"
    construct = {"key": key, "title": title, "definition": definition, "origin": origin}
    _add(key, definition, constructs=[construct], questions=questions)


def _load() -> None:
    text = (files("surveys") / "library.yaml").read_text(encoding="utf-8")
    document = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    for key, entry in document["constructs"].items():
        _add_scale(key, "likert", entry["title"], entry["definition"], entry["statements"])
    for key, entry in document["constructs"].items():
        if "versus" in entry:
            title = f"{entry['title']}, compared"
            definition = f"Between two lists: {entry['definition'].lower()}"
            _add_scale(f"{key}_versus", "versus", title, definition, entry["versus"])
    for key, entry in document["questions"].items():
        _add(key, entry["about"], questions=entry["questions"])


_load()

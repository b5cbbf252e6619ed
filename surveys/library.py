"""Ready-made constructs. Publishing copies them into a study, so rewording here changes no running study."""

from studies.protocol.questions import LIBRARY, Questionnaire

_ORIGIN = "studyplatform's library: model-written and not yet validated"


def _add(key: str, title: str, definition: str, *statements: str) -> None:
    """A statement that starts with "-" is reversed."""
    questions = [
        {
            "key": f"{key}_{number}",
            "type": "likert",
            "points": 7,
            "construct": key,
            "reversed": text.startswith("-"),
            "text": text.removeprefix("-"),
        }
        for number, text in enumerate(statements, start=1)
    ]
    construct = {"key": key, "title": title, "definition": definition, "origin": _ORIGIN}
    LIBRARY.add(
        key, Questionnaire.model_validate({"key": key, "constructs": [construct], "questions": questions})
    )


_add(
    "trust",
    "Trust",
    "Willingness to act on the recommendations without checking them.",
    "I would go with one of these suggestions without looking it up first.",
    "Whatever made these suggestions seems to know what it is doing.",
    "-I would want a second opinion before following these suggestions.",
    "I expect that its next suggestions would be sound too.",
)
_add(
    "novelty",
    "Novelty",
    "How far the recommended items were unknown to the tester.",
    "Much of what was suggested was unknown to me until now.",
    "-I could have named most of these suggestions myself.",
    "These suggestions took me beyond the things I already knew about.",
    "-I had come across nearly all of these suggestions before.",
)
_add(
    "serendipity",
    "Serendipity",
    "Finding recommended items that were both unexpected and welcome.",
    "Something I had not thought to look for turned out to appeal to me.",
    "At least one suggestion felt like a lucky find.",
    "A suggestion outside my usual taste made me want to try it.",
    "-Nothing here both caught me off guard and tempted me.",
)

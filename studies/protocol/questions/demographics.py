"""Recognising the usual demographic questions, which no condition can affect wherever they are asked."""

import re

_TOPICS = (
    "age|age group|age band|age range|birth year|year of birth|gender|gender identity|sex|education|"
    "level of education|education level|ethnicity|nationality|country|country of residence|occupation|"
    "employment|employment status|income|household income|native language|first language|access needs"
)
_USUAL = re.compile(rf"(?:(?:what is |what['’]s )?your )?(?:{_TOPICS})(?: in years)?|how old are you")
_TO_THE_TESTER = {"you", "your"}


def _words(text: str) -> list[str]:
    return re.findall(r"[\w'’]+", text.lower().replace("_", " "))


def is_demographic(key: str, text: str, is_rating: bool) -> bool:
    """Return whether a question asks for a usual demographic.

    A key alone proves little: `education` may rate how much was learnt, and `age` may guess a film's.
    """
    if _USUAL.fullmatch(" ".join(_words(text))):
        return True
    is_personal = not is_rating and not _TO_THE_TESTER.isdisjoint(_words(text))
    return is_personal and bool(_USUAL.fullmatch(" ".join(_words(key))))

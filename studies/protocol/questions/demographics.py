"""Recognising the usual demographic questions, which no condition can affect wherever they are asked."""

import re

_TOPICS = (
    "age|age group|age band|age range|birth year|year of birth|gender|gender identity|sex|education|"
    "level of education|education level|ethnicity|nationality|country|country of residence|occupation|"
    "employment|employment status|income|household income|native language|first language|access needs"
)
_USUAL = re.compile(rf"(?:(?:what is |what['’]s )?your )?(?:{_TOPICS})(?: in years)?|how old are you")


def is_demographic(*names: str) -> bool:
    """Return whether a question's key or text is, as a whole, the name of a demographic."""
    return any(
        _USUAL.fullmatch(" ".join(re.findall(r"[\w'’]+", name.lower().replace("_", " ")))) for name in names
    )

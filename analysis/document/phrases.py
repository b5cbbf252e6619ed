"""Small pieces of a report's sentences. Unlike `numbers`, this needs no pandas."""

from datetime import UTC, datetime

from django.template.defaultfilters import floatformat


def plural(count: int, noun: str) -> str:
    return noun if count == 1 else f"{noun}s"


def counted(count: int, noun: str) -> str:
    """Return a number with its noun, such as "1 tester" or "2 testers"."""
    return f"{count} {plural(count, noun)}"


def rounded(value: float | None, digits: int) -> str:
    """Return the value with halves rounded up, or "" for None."""
    return str(floatformat(value, f"{digits}u"))


def sentences(*parts: str) -> str:
    """Join the parts that are not empty."""
    return " ".join(part for part in parts if part)


def moment(time: datetime | str) -> str:
    """Return a time, which may be in ISO format, as in "1 June 2026, 09:30 UTC"."""
    utc = (datetime.fromisoformat(time) if isinstance(time, str) else time).astimezone(UTC)
    return f"{utc.day} {utc:%B %Y, %H:%M} UTC"

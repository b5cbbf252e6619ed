"""Writing results.json, which every kind of report has."""

import json
from dataclasses import fields
from functools import cache
from importlib import metadata
from typing import Any

from analysis.qualitative.remarks import Quote

_SOFTWARE = ("studyplatform", "numpy", "pandas", "scipy", "statsmodels", "scikit-learn", "matplotlib")


@cache
def software() -> dict[str, str]:
    """Return the version of each package that the figures depend on."""
    # A checkout run through manage.py may not be installed itself.
    packages = (next(iter(metadata.distributions(name=name)), None) for name in _SOFTWARE)
    return {package.name: package.version for package in packages if package}


def _public_fields(value: Any) -> dict[str, Any]:
    # Each person's values belong in the export, and the ids of an uploaded table may be a panel's.
    private = "participant" if isinstance(value, Quote) else "values"
    return {each.name: getattr(value, each.name) for each in fields(value) if each.name != private}


def as_json(results: Any, **more: Any) -> str:
    """Return a dataclass of results as JSON, with `more` as further keys."""
    data = _public_fields(results) | more
    return json.dumps(data, indent=1, allow_nan=False, ensure_ascii=False, default=_public_fields)

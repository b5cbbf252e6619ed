"""Reading an evaluation's figures, to set them beside those of a user study or an experiment."""

from typing import Any

from analysis import stats
from analysis.results.result_types import ALPHA


def direction(difference: float | None, p: float | None) -> int:
    """Return 1 or -1 for a clear difference, and otherwise 0."""
    if not difference or p is None or p >= ALPHA:
        return 0
    return 1 if difference > 0 else -1


def offline_pair(
    offline: dict[str, Any], label: str, earlier: str, later: str
) -> tuple[float | None, float | None]:
    """Return the later recommender's figure minus the earlier's, and its corrected p."""
    names = [offline["names"].get(key) for key in (later, earlier)]
    for pair in offline["pairs"]:
        if pair["metric"] == label and {pair["first"], pair["second"]} == set(names):
            return (1 if pair["first"] == names[0] else -1) * pair["difference"]["estimate"], pair["p_holm"]
    return None, None


def offline_figure(offline: dict[str, Any], label: str, key: str) -> stats.Interval | None:
    figure = offline["metrics"][offline["names"][key]][label] if key in offline["names"] else None
    return stats.Interval(**figure) if figure else None

"""Which versions of a study one report can analyse together."""

from dataclasses import dataclass

from django.db.models import Count, Q

from studies.models import ProtocolVersion, State, Study
from studies.protocol.checks.compatibility import incomparable_difference
from studies.protocol.document import Protocol


@dataclass(frozen=True)
class Pool:
    versions: list[ProtocolVersion]
    plan: Protocol
    """The newest version of the same experiment, which gives the primary outcomes and the targets."""
    left_out: list[str]
    """A sentence on each version whose testers are not in the report."""


def largest(study: Study, mode: str) -> Pool:
    """Return the compatible versions that most testers completed. On a tie, the newest win."""
    in_mode = Q(participants__mode=mode)
    done = Count("participants", filter=in_mode & Q(participants__state=State.COMPLETED))
    newest_first = list(
        study.versions.annotate(started=Count("participants", filter=in_mode), done=done).order_by("-number")
    )
    used = [version for version in newest_first if version.started] or newest_first[:1]

    def difference(version: ProtocolVersion, pool: list[ProtocolVersion]) -> str | None:
        return next(
            filter(None, (incomparable_difference(version.protocol, each.protocol) for each in pool)), None
        )

    def pool_with(anchor: ProtocolVersion) -> list[ProtocolVersion]:
        pool = [anchor]
        for version in used:
            if version != anchor and not difference(version, pool):
                pool.append(version)
        return pool

    chosen = max(
        map(pool_with, used), key=lambda pool: sum(version.done for version in used if version in pool)
    )
    return Pool(
        chosen,
        next(version.protocol for version in newest_first if not difference(version, chosen)),
        [
            f"Version {version.number} is a different experiment: {difference(version, chosen)} differs. Its "
            f"{version.started} tester(s), of whom {version.done} completed, are in the export but not here."
            for version in used
            if version not in chosen
        ],
    )

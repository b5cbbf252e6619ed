"""From several coders' work to one verdict on each comment and code."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field

from django.db.models import QuerySet

from analysis.models import Coding, Comment, Reading, Settlement


@dataclass
class Vote:
    """Which coders gave a comment a code, and which read it and did not."""

    yes: set[int] = field(default_factory=set)
    no: set[int] = field(default_factory=set)
    spans: list[tuple[int, int]] = field(default_factory=list)
    settled: bool | None = None

    @property
    def applies(self) -> bool:
        return len(self.yes) > len(self.no) if self.settled is None else self.settled

    @property
    def is_open(self) -> bool:
        return bool(self.yes and self.no) and self.settled is None


class Consensus:
    def __init__(self, comments: QuerySet[Comment]) -> None:
        self.readers = defaultdict[int, set[int]](set)
        self.votes = defaultdict[tuple[int, int], Vote](Vote)
        """By comment and code."""
        self.accepted = set[int]()
        """The comments with a coding that a machine suggested."""
        for comment, coder in Reading.objects.filter(comment__in=comments).values_list("comment", "coder"):
            self.readers[comment].add(coder)
        for each in Coding.objects.filter(comment__in=comments):
            vote = self.votes[each.comment_id, each.code_id]
            vote.yes.add(each.coder_id)
            vote.spans.append((each.start, each.end))
            if each.is_accepted:
                self.accepted.add(each.comment_id)
        for (comment, _), vote in self.votes.items():
            vote.no = self.readers.get(comment, set()) - vote.yes
        for decided in Settlement.objects.filter(comment__in=comments):
            # One on a code that every coder has since taken off is void.
            if (decided.comment_id, decided.code_id) in self.votes:
                self.votes[decided.comment_id, decided.code_id].settled = decided.applies

    def coders(self, comments: Container[int] | None = None) -> set[int]:
        """Return the coders who have read or coded any of these comments, or by default any at all."""
        work = [*self.readers.items(), *((comment, vote.yes) for (comment, _), vote in self.votes.items())]
        return {coder for comment, who in work if comments is None or comment in comments for coder in who}

    def decisions(self, code: int) -> list[dict[int, bool]]:
        """Return for each comment that several have read whether each of them gave it this code."""
        return [
            {coder: coder in self.votes.get((comment, code), Vote()).yes for coder in readers}
            for comment, readers in self.readers.items()
            if len(readers) > 1
        ]

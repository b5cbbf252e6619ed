"""From several coders' work to one verdict on each comment and code."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field

from django.db.models import QuerySet

from analysis.models import Coding, Comment, Reading, Settlement


@dataclass
class Vote:
    """Which coders gave a comment a code, and which judged that it does not apply."""

    yes: set[int] = field(default_factory=set)
    no: set[int] = field(default_factory=set)
    spans: list[tuple[int, int]] = field(default_factory=list)
    settled: bool | None = None

    @property
    def applies(self) -> bool:
        return len(self.yes) > len(self.no) if self.settled is None else self.settled

    @property
    def is_decided(self) -> bool:
        """Whether there is a verdict. There is none on a tie, nor if nobody has judged the code."""
        return self.settled is not None or len(self.yes) != len(self.no)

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
        self._unjudged = set(
            Reading.unjudged_codes.through.objects.filter(reading__comment__in=comments).values_list(
                "reading__comment", "code", "reading__coder"
            )
        )
        for each in Coding.objects.filter(comment__in=comments):
            vote = self.votes[each.comment_id, each.code_id]
            vote.yes.add(each.coder_id)
            vote.spans.append((each.start, each.end))
            if each.is_accepted:
                self.accepted.add(each.comment_id)
        for (comment, code), vote in self.votes.items():
            vote.no = self.judges(comment, code) - vote.yes
        for decided in Settlement.objects.filter(comment__in=comments):
            # One on a code that every coder has since taken off is void.
            if (decided.comment_id, decided.code_id) in self.votes:
                self.votes[decided.comment_id, decided.code_id].settled = decided.applies

    def coders(self, comments: Container[int] | None = None) -> set[int]:
        """Return the coders who have read or coded any of these comments, or by default any at all."""
        work = [*self.readers.items(), *((comment, vote.yes) for (comment, _), vote in self.votes.items())]
        return {coder for comment, who in work if comments is None or comment in comments for coder in who}

    def judges(self, comment: int, code: int) -> set[int]:
        """Return the coders who have done the comment since the code was made."""
        return {each for each in self.readers.get(comment, ()) if (comment, code, each) not in self._unjudged}

    def is_decided(self, comment: int, code: int) -> bool:
        """Return whether it is known if the code applies to the comment."""
        vote = self.votes.get((comment, code))
        return vote.is_decided if vote else bool(self.judges(comment, code))

    def decisions(self, code: int, comments: Container[int]) -> dict[int, dict[int, bool]]:
        """Return for each of these comments that several have judged whether each of them gave the code."""
        return {
            comment: {coder: coder in self.votes.get((comment, code), Vote()).yes for coder in judges}
            for comment in self.readers
            if comment in comments and len(judges := self.judges(comment, code)) > 1
        }

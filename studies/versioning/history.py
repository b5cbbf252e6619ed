"""What changed in meaning between a study's versions, and between them and its draft."""

from collections.abc import Collection
from functools import cached_property

from django.db.models import Exists, OuterRef
from pydantic import BaseModel, Field

from catalogues.models import Catalogue
from studies import lineage
from studies.models import HarmlessChange, Participant, Study
from studies.protocol import parsing
from studies.protocol.document import Protocol
from studies.protocol.evolution.meanings import Meanings, Part
from studies.protocol.evolution.pooling import Change, Declaration, Pooling


class ChangeView(BaseModel):
    """A change of meaning between versions."""

    part: str = Field(description="What changed, such as question:easy. A declaration names it.")
    version: int = Field(description="The version that has the change.")
    against: list[int] = Field(description="The earlier versions with testers that it differs from.")
    summary: str
    details: list[str] = Field(description="The old and the new value of each field.")
    measures: list[str] = Field(description="The steps, questions and scores that rest on it.")
    may_be_harmless: bool
    is_harmless: bool = Field(description="Unless it is, the data from before and after is analysed apart.")
    reasons: list[str]

    @classmethod
    def of(cls, change: Change) -> "ChangeView":
        difference = change.difference
        return cls(
            part=str(difference.part),
            version=change.later,
            against=change.earlier,
            summary=difference.summary,
            details=difference.details,
            measures=change.measures,
            may_be_harmless=difference.may_be_harmless,
            is_harmless=bool(change.reasons),
            reasons=change.reasons,
        )


def _revision(catalogue: Catalogue) -> str:
    return f"{catalogue.name}, revision {catalogue.revision}"


class History:
    """A study's versions under its newest keys. A `draft` that can be published counts as the next one."""

    def __init__(self, study: Study, draft: Protocol | None = None) -> None:
        has_testers = Exists(Participant.objects.filter(version=OuterRef("pk")))
        rows = list(study.versions.select_related("catalogue").annotate(has_testers=has_testers))
        self.rows = {row.number: row for row in rows}
        self.carried = {row.number: each for row, each in lineage.carried(rows, draft).items()}
        self._with_testers = {row.number for row in rows if row.has_testers}
        self._draft, self.newest = draft, len(rows) + 1 if draft else len(rows)

    @cached_property
    def declarations(self) -> dict[HarmlessChange, Declaration]:
        numbers = {row.pk: number for number, row in self.rows.items()}
        return {
            row: Declaration(
                numbers[row.earlier_id],
                numbers[row.later_id],
                Part.named(row.part, self.carried[numbers[row.later_id]].keys),
                row.reason,
            )
            for row in HarmlessChange.objects.filter(later__in=numbers)
        }

    def _meanings(self, number: int) -> Meanings:
        if number not in self.rows and self._draft:
            catalogue = Catalogue.objects.current().get(name=self._draft.catalogue)
            return Meanings(parsing.thaw(parsing.freeze(self._draft).text), _revision(catalogue))
        return Meanings(self.carried[number].protocol, _revision(self.rows[number].catalogue))

    def pooling(self, numbers: Collection[int]) -> Pooling:
        """Return a comparison of these versions, which follows the researchers' declarations."""
        declared = list(self.declarations.values())
        needed = {*numbers, *(number for each in declared for number in (each.earlier, each.later))}
        return Pooling({number: self._meanings(number) for number in needed}, declared)

    def changes_in(self, number: int) -> list[Change]:
        """Return what a version changed against the earlier ones that have testers.

        A change that it only inherits is left out, so that nobody declares it harmless by mistake.
        """
        earlier = [each for each in self._with_testers if each < number]
        return self.pooling([*earlier, number]).new_in(number, earlier) if earlier else []

    def apart_from_newest(self) -> set[int]:
        """Return the versions with testers that have a measure which is not pooled with the newest one's."""
        earlier = [each for each in self._with_testers if each < self.newest]
        changes = self.pooling([*earlier, self.newest]).changes_in(self.newest, earlier)
        return {number for change in changes if not change.reasons for number in change.earlier}

    def changes(self) -> list[Change]:
        """Return the changes among the newest version and those that have testers."""
        numbers = {*self._with_testers, self.newest}
        return list(self.pooling(numbers).changes(numbers)) if len(numbers) > 1 else []

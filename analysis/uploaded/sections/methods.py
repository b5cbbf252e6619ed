"""The sections on how a table was read and analysed."""

from collections.abc import Iterator

from analysis.document.model import Block, Bullets, code
from analysis.document.outline import section
from analysis.sections import apa
from analysis.sections.sentences import TESTING_RULES, software
from analysis.uploaded.results import TableReport


@section(20, "How the table was read")
def reading(report: TableReport) -> Iterator[Block]:
    yield Bullets([*report.results.notes] or ["Every row and value was read as it stands."])


@section(80, "Methods")
def methods(report: TableReport) -> Iterator[Block]:
    results = report.results
    yield Bullets(
        [
            *TESTING_RULES,
            "The outcomes that were named count as primary. Nothing here shows whether they were chosen "
            "before the data was seen, or whether conditions were assigned by chance.",
            ["The table’s SHA-256 is ", code(results.sha256)],
            f"The seed is {results.request.seed}.",
            software(results.software),
        ]
    )
    yield from apa.results(report.layout, [*results.outcomes, *results.choices])

"""The tables of an export, whatever its format."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

from analysis.coding import comments
from analysis.coding import table as codings
from analysis.coding.consensus import Consensus
from analysis.exports import columns, wide
from analysis.exports.dataset import Dataset, Row
from core.jobs import Progress

_CODEBOOK = ("study", "table", "step", "variable", "description", "type", "coding")
_WHO = {"study": "The study's slug", "mode": "live, pilot or simulated", "participant": "A random public id"}
_COMMENT = {
    "comment": "VISIT:QUESTION, with :ITEM in a loop; PARTICIPANT:note-… for a researcher's note",
    "question": "STEP.QUESTION; blank for a note",
    "text": "As written, unmasked",
}
_OF_CODING = {
    "comments": {
        **_WHO,
        **_COMMENT,
        "visit": "The page that it was written on or about",
        "starred": "1 if a coder starred it",
        "coders": "How many have done it",
        "codes": "Those that apply by settlement or majority, joined with |",
    },
    "codings": {
        **_WHO,
        **_COMMENT,
        "coder": "Who coded it",
        "code": "Blank where they gave none",
        "theme": "The code's theme",
        "definition": "The code's definition",
        "start": "Where a passage starts, in Unicode code points from 0; blank for the whole comment",
        "end": "Where it ends",
        "passage": "Its words",
        "origin": "own, or accepted suggestion",
    },
}


@dataclass(frozen=True)
class Table:
    name: str
    columns: Collection[str]
    source: Callable[[], Iterable[Row]]

    @property
    def header(self) -> list[str]:
        return list(columns.headings(self.columns).values())

    def rows(self) -> Iterator[list[object]]:
        return ([row.get(column) for column in self.columns] for row in self.source())


def of_dataset(dataset: Dataset) -> list[Table]:
    described = columns.of_tables(dataset.design)
    return [
        *(Table(name, own, getattr(dataset, name)) for name, own in described.items()),
        Table("comments", _OF_CODING["comments"], lambda: _comments(dataset)),
        Table("codings", _OF_CODING["codings"], lambda: _codings(dataset)),
        Table(
            "wide", [*described["participants"], *wide.measure_columns(dataset)], lambda: wide.rows(dataset)
        ),
        Table(
            "codebook",
            _CODEBOOK,
            lambda: ({"study": dataset.study.slug, **row} for row in _codebook(dataset)),
        ),
    ]


def reporting(tables: list[Table], progress: Progress) -> Iterator[Table]:
    for done, table in enumerate(tables):
        progress(done / len(tables), f"Writing {table.name}")
        yield table


def _about(dataset: Dataset, key: str) -> Row:
    return {
        "study": dataset.study.slug,
        "mode": dataset.mode,
        "participant": key.partition(":")[0].partition("-")[0],
    }


def _comments(dataset: Dataset) -> Iterator[Row]:
    every = comments.of_mode(dataset.study, dataset.mode)
    consensus, codes = Consensus(every), list(dataset.study.codes.all())
    fields = ("pk", "key", "question", "text", "is_starred", "visit__position")
    for pk, key, question, text, is_starred, position in (
        every.order_by("key").values_list(*fields).iterator()
    ):
        about = _about(dataset, key)
        yield about | {
            "comment": key,
            "question": question,
            "text": text,
            "visit": None if position is None else f"{about['participant']}-{position + 1}",
            "starred": is_starred,
            "coders": len(consensus.readers.get(pk, ())),
            "codes": [c.name for c in codes if (vote := consensus.votes.get((pk, c.pk))) and vote.applies],
        }


def _codings(dataset: Dataset) -> Iterator[Row]:
    every = comments.of_mode(dataset.study, dataset.mode)
    return (_about(dataset, row["comment"]) | row for row in codings.rows(every) if "coder" in row)


def _codebook(dataset: Dataset) -> Iterator[Row]:
    for table, described in (columns.of_tables(dataset.design) | _OF_CODING).items():
        for name, heading in columns.headings(described).items():
            yield {"table": table, "variable": heading, "description": described[name]}
    measures = [(str(m.table), m.name, m) for m in dataset.design.measures.values() if m.table != "tasks"]
    measures += [("wide", name, measure) for name, measure in wide.measure_columns(dataset).items()]
    for table, name, m in measures:
        described_as = {"description": m.title, "type": m.kind, "coding": m.coding}
        yield {"table": table, "step": m.step, "variable": name, **described_as}

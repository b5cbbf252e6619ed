"""The tables of an export, whatever its format."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

from analysis.coding import comments
from analysis.coding import table as codings
from analysis.coding.consensus import Consensus
from analysis.data import columns, wide
from analysis.data.dataset import Dataset, Row
from core.background.jobs import Progress

_CODEBOOK = ("study", "table", "step", "variable", "description", "type", "coding")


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
    return [
        *(
            Table(name, own, getattr(dataset, name))
            for name, own in columns.of_tables(dataset.design).items()
        ),
        Table("comments", columns.OF_CODING["comments"], lambda: _comments(dataset)),
        Table("codings", columns.OF_CODING["codings"], lambda: _codings(dataset)),
        wide_table(dataset),
        codebook(dataset),
    ]


def wide_table(dataset: Dataset) -> Table:
    names = [*columns.of_tables(dataset.design)["participants"], *wide.measure_columns(dataset)]
    return Table("wide", names, lambda: wide.rows(dataset))


def codebook(dataset: Dataset) -> Table:
    study = {"study": dataset.study.slug}
    return Table("codebook", _CODEBOOK, lambda: (study | row for row in _codebook(dataset)))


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
    for table, described in (columns.of_tables(dataset.design) | columns.OF_CODING).items():
        for name, heading in columns.headings(described).items():
            yield {"table": table, "variable": heading, "description": described[name]}
    measures = [(str(m.table), m.name, m) for m in dataset.design.measures.values() if m.table != "tasks"]
    measures += [("wide", name, measure) for name, measure in wide.measure_columns(dataset).items()]
    for table, name, m in measures:
        described_as = {"description": m.title, "type": m.kind, "coding": m.coding}
        yield {"table": table, "step": m.step, "variable": name, **described_as}

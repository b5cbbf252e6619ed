"""The command to score lists or predictions that were made elsewhere."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from analysis.management.evaluation_command import EvaluationCommand
from analysis.results import offline_metrics
from catalogues.storage import catalogue_named
from core import commands
from core.tables import uploads

_MAX_BYTES = 2**30


class Command(EvaluationCommand):
    help = "Score lists or predicted ratings that another tool made, from tables or TREC files."
    settings = ("k", "relevant_from", "rank_by")
    uses_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--run",
            type=Path,
            action="append",
            required=True,
            metavar="FILE",
            help="user, item and one of score, rank or prediction. May repeat.",
        )
        parser.add_argument(
            "--truth",
            type=Path,
            required=True,
            metavar="FILE",
            help="user, item, and perhaps relevance or rating.",
        )
        parser.add_argument(
            "--catalogue", metavar="NAME", help="For coverage, diversity, novelty and the like."
        )
        parser.add_argument(
            "--out", type=Path, metavar="DIR", help="Also write a report, with intervals and tests."
        )
        super().add_arguments(parser)

    def run(self, **options: Any) -> None:
        plan, catalogue = self.plan(options), None
        truth, *runs = (uploads.from_path(path, _MAX_BYTES) for path in (options["truth"], *options["run"]))
        if options["catalogue"]:
            commands.migrate()
            catalogue = catalogue_named(options["catalogue"])
        from analysis.offline.results import outside  # after the checks, since pandas takes a while to load

        findings, figures, names = outside.score(truth, runs, catalogue, plan), {}, []
        warnings = list(findings.cautions)
        for measured in findings.measured:
            figures[measured.key] = measured.figures()
            if "ratings" in measured.decisions:
                matrix = measured.decisions["ratings"][0]
                figures[measured.key] |= asdict(matrix) | matrix.rates
                warnings += [matrix.warning] if matrix.warning and matrix.warning not in warnings else []
        verdicts = {key: plan.accepts(values) for key, values in figures.items()}
        if options["out"]:
            from analysis.offline.report import files

            title, folder = ", ".join(figures), commands.output_folder(options["out"])
            names = list(map(str, files.write(title, findings, False, folder, options["format"])))
        self.warn(warnings)
        data: dict[str, Any] = {"metrics": next(iter(figures.values())), "runs": figures, "passes": verdicts}
        data |= {"notes": findings.notes, "warnings": warnings, "files": names}
        label = offline_metrics.label(plan.rank_by, plan.k)
        figures = dict(
            sorted(figures.items(), key=lambda each: offline_metrics.standing(label, each[1].get(label)))
        )
        table = self.table(figures, plan.k, verdicts if plan.thresholds else {})
        self.answer(options, data, "\n".join([table, *findings.notes, *names]))

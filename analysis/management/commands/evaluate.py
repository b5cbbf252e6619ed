"""The command to compare recommenders on a catalogue's held-out ratings."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import numpy as np
from django.core.management import CommandParser

from analysis.document.files import write_table
from analysis.management.evaluation_command import EvaluationCommand
from analysis.models import Evaluation
from analysis.offline import plan as plans
from analysis.offline import running
from analysis.offline.splits import Splitter
from catalogues import lineup, storage
from catalogues.models import Catalogue
from catalogues.storage import catalogue_named
from core import commands
from core.background import jobs
from core.errors import InputError
from core.files import stored_files
from core.models import Job
from core.schema.specs import suggestion
from studies.models import Study


class Command(EvaluationCommand):
    help = "Compare recommenders on a catalogue's held-out ratings. Running workers share the work."
    settings = tuple(
        name
        for name in plans.Plan.model_fields
        if name not in ("recommenders", "split", "checks", "thresholds")
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("catalogue")
        parser.add_argument(
            "--recommender",
            action="extend",
            nargs="+",
            default=[],
            metavar="NAME",
            help="A type such as item_knn, or NAME=TYPE:SETTING=VALUE,SETTING=VALUE. May repeat.",
        )
        parser.add_argument("--study", metavar="SLUG", help="Add the recommenders of this study's draft.")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument(
            "--split",
            type=lambda text: text.replace("k-", "k").replace("hold-", "hold").replace("-", "_"),
            choices=plans.SPLITS,
            help="Default: holdout.",
        )
        parser.add_argument(
            "--skip",
            action="append",
            default=[],
            metavar="CHECK",
            help=f"Any of {', '.join(plans.CHECKS)}, with commas, or all.",
        )
        super().add_arguments(parser)
        parser.add_argument(
            "--write-split", action="store_true", help="Also write each fold's ratings, for other tools."
        )
        parser.add_argument("--title", default="")
        parser.add_argument(
            "--owner", metavar="USERNAME", help="Who sees it in the admin, besides superusers."
        )

    def run(self, **options: Any) -> None:
        skipped = {name.strip() for text in options["skip"] for name in text.split(",")}
        for name in skipped - {*plans.CHECKS, "all"}:
            raise InputError(f"There is no check called {name!r}; {suggestion(name, plans.CHECKS)}")
        listed = (
            Study.objects.named(options["study"]).draft_protocol().recommenders if options["study"] else []
        )
        plan = self.plan(
            options,
            recommenders=lineup.from_texts(options["recommender"], listed),
            split=options["split"],
            checks=[name for name in plans.CHECKS if not skipped & {name, "all"}],
        )
        owner = commands.user_named(options["owner"]) if options["owner"] else None
        catalogue, folder = catalogue_named(options["catalogue"]), commands.output_folder(options["out"])
        evaluation = running.start(catalogue, plan, owner, options["title"][:200], options["format"])
        try:
            self._work(evaluation)
        except BaseException:
            running.cancel(evaluation)
            raise
        paths = stored_files.copy(evaluation.files, folder)
        paths += _write_split(catalogue, plan, folder) if options["write_split"] else []
        results = cast(dict[str, Any], evaluation.results)
        entries = results["leaderboard"]
        figures = {
            e["key"]: {name: figure and figure["estimate"] for name, figure in e["metrics"].items()}
            for e in entries
        }
        verdicts, names = {entry["key"]: entry["passes"] for entry in entries}, list(map(str, paths))
        self.warn(results["cautions"])
        if all(entry["failure"] for entry in entries):
            raise InputError("No recommender could be evaluated.")
        data = {"id": str(evaluation.pk), "recommenders": figures, "passes": verdicts, "files": names}
        table = self.table(figures, plan.k, verdicts if plan.thresholds else {})
        mark = ["The catalogue's ratings are simulated."] if results["is_simulated"] else []
        self.answer(options, data | {"is_simulated": bool(mark)}, "\n".join([table, *mark, "", *names]))

    def _work(self, evaluation: Evaluation) -> None:
        """Take the jobs that no worker has, so that no server needs to run."""
        while unfinished := evaluation.jobs.exclude(status=Job.Status.DONE).order_by("created_at"):
            job = unfinished.filter(status=Job.Status.QUEUED).first() or unfinished[0]
            if self.stderr.isatty():
                self.stderr.write(f"{evaluation.progress:3}% {job.title}", style_func=str)
            jobs.run_or_wait(job.pk)
        evaluation.refresh_from_db()


def _write_split(catalogue: Catalogue, plan: plans.Plan, folder: Path) -> Iterator[Path]:
    data = storage.load(catalogue.pk).data
    splitter = Splitter(plan, data)
    ratings = splitter.ratings
    for fold in range(plan.fold_count):
        masks = splitter.masks(fold)
        is_tested = np.isin(ratings.users, splitter.tested(masks))
        for name, rows in (("train", masks.training | masks.known), ("test", masks.held & is_tested)):
            is_rated = not np.isnan(ratings.values[rows]).any()
            header = ["user", "item", "rating" if is_rated else "relevance"]
            values = ratings.values[rows] if is_rated else splitter.is_relevant[rows]
            items = (data.items[item].key for item in ratings.items[rows].tolist())
            users = ratings.user_keys[ratings.users[rows]].tolist()
            yield write_table(
                folder / f"{name}-{fold + 1}.csv", header, zip(users, items, values.tolist(), strict=True)
            )

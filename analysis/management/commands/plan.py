"""The command to work out the size and cost of a study."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from analysis.planning import budget, sources, wording
from analysis.planning.forms import PlanForm
from analysis.planning.layout import KINDS
from core import commands
from core.errors import InputError
from studies.models import Study

_METAVARS = {"design": "between|within", "kind": "|".join(KINDS), "weights": "A:B"}


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


class Command(commands.Command):
    help = "Work out how many testers a study needs, what they cost, and what they can detect."

    def add_arguments(self, parser: CommandParser) -> None:
        for name, field in PlanForm.base_fields.items():
            text = f"{field.label}. {field.help_text}".replace("%", "%%")
            parser.add_argument(_flag(name), metavar=_METAVARS.get(name, "N"), help=text)
        parser.add_argument("--study", metavar="SLUG", help="Take the design and the target from its draft.")
        parser.add_argument(
            "--pilot",
            type=Path,
            metavar="PATH",
            help="A results.json, or its folder. It gives the effect and the losses.",
        )
        parser.add_argument(
            "--outcome", default="", help="The study's or the pilot's outcome; by default its first."
        )
        parser.add_argument("--factor", default="", help="The study's or the pilot's factor to plan for.")
        parser.add_argument("--json", action="store_true")

    def run(self, **options: Any) -> None:
        form, inputs = PlanForm(options), []
        if not form.is_valid():
            raise InputError(" ".join(f"{_flag(name)}: {errors[0]}" for name, errors in form.errors.items()))
        if pilot := options["pilot"]:
            file = pilot / "results.json" if pilot.is_dir() else pilot
            inputs.append(
                sources.of_pilot(file.read_bytes(), str(file), options["outcome"], options["factor"])
            )
        if options["study"]:
            protocol = Study.objects.named(options["study"]).draft_protocol().with_library()
            inputs.append(sources.of_study(protocol, options["factor"], options["outcome"], bool(pilot)))
        known, notes = sources.merged(inputs)
        try:
            plan = budget.plan(form.assumptions(known))
        except InputError as error:  # the notes say why a pilot gave nothing
            raise InputError(" ".join([*notes, str(error)])) from error
        lines = [*wording.sentences(plan), *notes]
        for table in wording.tables(plan):
            widths = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
            lines += [
                "",
                table.caption,
                *("  ".join(map(str.rjust, row, widths)) for row in (table.header, *table.rows)),
            ]
        self.answer(options, asdict(plan) | {"notes": notes}, "\n".join(lines))

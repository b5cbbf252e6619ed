from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from core import commands
from core.tables import uploads
from studies.models import Study
from surveys import importing


class Command(commands.Command):
    help = "Import a questionnaire into a study's draft."

    def add_arguments(self, parser: CommandParser) -> None:
        adding = self.add_action(parser.add_subparsers(required=True), "import", self.import_file)
        adding.add_argument("slug")
        adding.add_argument("key", help="The questionnaire's name in the study.")
        adding.add_argument(
            "file", type=Path, help="A table with a column `text`, or one statement on each line."
        )
        adding.add_argument(
            "--points", type=commands.whole_number(2, 11), help="For the scales that do not say."
        )
        adding.add_argument("--json", action="store_true")

    def import_file(self, slug: str, key: str, file: Path, points: int | None, **options: Any) -> None:
        """Add the questions of a spreadsheet or a text file to the draft."""
        study = Study.objects.named(slug)
        questionnaire, warnings = importing.read(key, uploads.from_path(file), points)
        importing.add_to_draft(study, questionnaire, study.revision)
        self.warn(warnings)
        text = f"The draft of {slug} now has {key}, with {len(questionnaire.questions)} question(s)."
        self.answer(options, {"questionnaire": questionnaire.model_dump(), "warnings": warnings}, text)

from typing import Any

from django.core.management import CommandParser

from analysis import outputs
from analysis.management.output_command import OutputCommand
from analysis.models import Output
from core import commands, jobs
from studies.models import Study


class Command(OutputCommand):
    help = "Write a study's report.html and results.json. The report also appears in the admin."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--format", choices=["html"], default="html")

    def run(self, **options: Any) -> None:
        study = Study.objects.named(options["slug"])
        folder = commands.output_folder(options["out"])
        output = outputs.create(study, Output.Kind.REPORT, options["mode"], None)
        jobs.run(output.job_id)  # here, so that no server has to be running
        jobs.wait(output.job_id)
        output.refresh_from_db()
        self.list_files(outputs.copy_to(output, folder), options["json"])

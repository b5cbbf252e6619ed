from typing import Any

from analysis.exports import csv_files
from analysis.exports.dataset import Dataset
from analysis.management.output_command import OutputCommand
from core import commands
from studies.models import Study


class Command(OutputCommand):
    help = "Write a study's data as tidy CSV tables."

    def run(self, **options: Any) -> None:
        study = Study.objects.named(options["slug"])
        dataset = Dataset(study, options["mode"])
        self.list_files(csv_files.write(dataset, commands.output_folder(options["out"])), options["json"])

"""The `doctor` command."""

from typing import Any

from django.core.management import CommandParser

from core import commands
from core.errors import InputError
from studyplatform.ops import doctor


class Command(commands.Command):
    help = "Check this installation, and say what to mend. The status is not zero if there is a fault."
    uses_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true")

    def run(self, **options: Any) -> None:
        findings = doctor.examine()
        text = "\n".join(f"{each.level:8} {each.check:9} {each.message}" for each in findings)
        self.answer(options, {"findings": [each._asdict() for each in findings]}, text)
        if faults := sum(each.level == "fault" for each in findings):
            raise InputError(f"{faults} fault(s) need mending.")

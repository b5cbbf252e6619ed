"""Django's `makemessages`, set up for the platform's phrases."""

from django.core.management.base import CommandParser
from django.core.management.commands import makemessages


class Command(makemessages.Command):
    xgettext_options = [*makemessages.Command.xgettext_options, "--keyword=translate"]

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        # Line numbers would change the message files with every edit of the source.
        parser.set_defaults(
            add_location="file", no_obsolete=True, ignore_patterns=["benchmarks", "docs", "site", "tests"]
        )

"""The loader of the project's templates, which keeps their indentation out of testers' pages."""

import re

from django.template import Origin
from django.template.loaders import filesystem

_TESTER_FOLDERS = ("studies/", "surveys/")
_INDENTATION = re.compile(r"^ +", re.MULTILINE)


class Loader(filesystem.Loader):
    """Strip the indentation from the source of testers' templates, where it would add a third to a page.

    This happens once, before a template is compiled, so the texts that fill it are left as they are.
    """

    def get_contents(self, origin: Origin) -> str:
        source = super().get_contents(origin)
        is_for_testers = str(origin.template_name).startswith(_TESTER_FOLDERS)
        return _INDENTATION.sub("", source) if is_for_testers else source

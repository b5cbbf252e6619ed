"""The errors that turn a visitor away."""

from core.translation import gettext_noop


class RefusalError(Exception):
    """A link that cannot be used. The tester reads the heading and the text, in their language."""

    def __init__(self, heading: str, text: str, status: int = 403) -> None:
        super().__init__(heading)
        self.heading, self.text, self.status = heading, text, status


def dead_link_error() -> RefusalError:
    return RefusalError(
        gettext_noop("This link does not work"),
        gettext_noop("It may have been cut off, or the data that it led to has been erased."),
        404,
    )

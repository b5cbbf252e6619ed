class InputError(Exception):
    """Something that the user can mend. Its message is shown to them as it is, with no traceback."""


class ConflictError(InputError):
    """The request is well formed, but not possible as things now stand."""


def sentence_end(cause: str) -> str:
    """A cause with its full stop, unless it ends in a question."""
    return cause if cause.endswith("?") else f"{cause}."

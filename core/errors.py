"""The errors that users can mend themselves."""


class InputError(Exception):
    """Something that the user can mend. Its message is shown to them as it is, with no traceback."""


class ConflictError(InputError):
    """The request is well formed, but not possible as things now stand."""


def sentence_end(cause: str) -> str:
    """Return the cause with a full stop, unless it ends in a question mark."""
    return cause if cause.endswith("?") else f"{cause}."

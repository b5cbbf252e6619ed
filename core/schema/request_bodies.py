"""The base of the bodies that programs send to the API. No Django."""

from pydantic import BaseModel, ConfigDict


class Body(BaseModel):
    """A request's body. It is strict, so that a program's mistake is refused and not guessed at."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)

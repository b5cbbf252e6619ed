"""What programs send. No Django."""

from pydantic import BaseModel, ConfigDict


class Body(BaseModel):
    """Strict, so that a program's mistake is refused and not guessed at."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True)

"""The types of question at work: each class owns its form field, template and stored value."""

import re
import unicodedata
from typing import Any, ClassVar, Generic, TypeVar

from django import forms

from core.registry import Registry
from studies.protocol.questions import (
    ChoiceSpec,
    FreeTextSpec,
    LikertSpec,
    NumberSpec,
    QuestionSpec,
    VersusSpec,
)

S = TypeVar("S", bound=QuestionSpec)

_CHOOSE_ONE = dict.fromkeys(("required", "invalid_choice"), "Choose one of the answers.")
# Beyond this a float no longer holds every whole number, so it could change the answer.
_LARGEST_NUMBER = 10**15


class QuestionType(Generic[S]):
    spec_class: ClassVar[type[QuestionSpec]]
    template: ClassVar[str]

    def __init__(self, spec: S) -> None:
        self.spec = spec

    def field(self) -> forms.Field:
        """A field whose cleaned value is the answer to store, or None if there is none."""
        raise NotImplementedError

    def in_words(self, value: Any) -> object:
        """A stored answer as the tester saw it."""
        return value

    def _common(self) -> dict[str, Any]:
        return {"label": self.spec.text, "help_text": self.spec.hint, "required": self.spec.required}


class Likert(QuestionType[LikertSpec]):
    spec_class: ClassVar[type[QuestionSpec]] = LikertSpec
    template = "surveys/likert.html"

    def field(self) -> forms.Field:
        choices = [(str(point), label) for point, label in enumerate(self.spec.point_labels(), start=1)]
        return forms.TypedChoiceField(
            choices=choices, coerce=int, empty_value=None, error_messages=_CHOOSE_ONE, **self._common()
        )

    def in_words(self, value: Any) -> str:
        label = self.spec.point_labels()[value - 1]
        return f"{value} of {self.spec.points}" + f" ({label})" * bool(label)


class Versus(Likert):
    spec_class = VersusSpec


class Choice(QuestionType[ChoiceSpec]):
    spec_class = ChoiceSpec
    template = "studies/options.html"

    def field(self) -> forms.Field:
        choices = [(option.key, option.text) for option in self.spec.options]
        return forms.TypedChoiceField(
            choices=choices, empty_value=None, error_messages=_CHOOSE_ONE, **self._common()
        )

    def in_words(self, value: Any) -> str:
        return next(option.text for option in self.spec.options if option.key == value)


class _NumberField(forms.FloatField):
    """Read from a text box, because a browser's number box silently turns 2,5 into 25."""

    def __init__(self, whole: bool, **options: Any) -> None:
        super().__init__(**options)
        self.whole = whole

    def to_python(self, value: Any) -> Any:
        text = unicodedata.normalize("NFKC", value or "").strip().replace("−", "-")
        if re.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3})+", text):
            raise forms.ValidationError("Leave out the comma, or use a point for decimals.")
        if not text:
            return None
        if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)", text):
            raise forms.ValidationError(self.error_messages["invalid"])
        number = float(text.replace(",", "."))
        if self.whole and not number.is_integer():
            raise forms.ValidationError(self.error_messages["invalid"])
        return int(number) if number.is_integer() else number


class Number(QuestionType[NumberSpec]):
    spec_class = NumberSpec
    template = "surveys/number.html"

    def field(self) -> forms.Field:
        low = -_LARGEST_NUMBER if self.spec.min is None else self.spec.min
        high = _LARGEST_NUMBER if self.spec.max is None else self.spec.max
        wanted = "Enter a whole number." if self.spec.whole else "Enter a number."
        messages = {
            "required": wanted,
            "invalid": wanted,
            "min_value": f"Enter {low:.15g} or more.",
            "max_value": f"Enter {high:.15g} or less.",
        }
        limits = {"min_value": low, "max_value": high}
        return _NumberField(self.spec.whole, error_messages=messages, **limits, **self._common())

    @property
    def keyboard(self) -> str:
        # A phone's number pads have no minus sign.
        if self.spec.min is None or self.spec.min < 0:
            return "text"
        return "numeric" if self.spec.whole else "decimal"


class _TextField(forms.CharField):
    def to_python(self, value: Any) -> str | None:
        # Browsers send a line break as two characters, but count it as one.
        return super().to_python(value and value.replace("\r\n", "\n"))


class FreeText(QuestionType[FreeTextSpec]):
    spec_class = FreeTextSpec
    template = "surveys/text.html"

    def field(self) -> forms.Field:
        messages = {
            "required": "Write an answer.",
            "max_length": "Shorten this to %(limit_value)d characters; it has %(show_value)d.",
        }
        return _TextField(
            max_length=self.spec.max_length, empty_value=None, error_messages=messages, **self._common()
        )


QUESTION_TYPES: Registry[type[QuestionType[Any]]] = Registry("question")
for _kind in (Likert, Versus, Choice, Number, FreeText):
    QUESTION_TYPES.add(_kind.spec_class.type_name, _kind)

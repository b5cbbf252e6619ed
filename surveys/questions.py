"""The types of question at work: each class reads its own fields, and gives its template what that needs."""

import random
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from django.forms import ValidationError
from django.http import QueryDict

from core import translation
from core.registry import Registry
from core.translation import translate
from studies.protocol.questions import question_types as specs
from studies.steps.choose import how_many
from surveys.models import Answer

S = TypeVar("S", bound=specs.QuestionSpec)
C = TypeVar("C", bound=specs.OptionsSpec)

# Beyond this a float no longer holds every whole number, so it could change the answer.
_LARGEST_NUMBER = 10**15
_LONGEST_OTHER = 500


@dataclass(frozen=True)
class Given:
    value: Any = None
    missing_reason: str = ""
    other: str = ""


class Box(NamedTuple):
    """A radio button, tick box or entry of a drop-down."""

    value: str
    label: str
    is_chosen: bool
    has_text: bool = False
    is_alone: bool = False


class QuestionType(Generic[S]):
    """One question on one page. `text` and `hint` have their insertions; `data` is what was sent."""

    spec_class: ClassVar[type[specs.QuestionSpec]]
    template: ClassVar[str]
    has_options: ClassVar[bool] = False
    """Whether "not applicable" is one more value of its own field."""

    def __init__(
        self, spec: S, text: str, hint: str, data: QueryDict | None, rng: Callable[[], random.Random]
    ) -> None:
        self.spec, self.name, self.text, self.hint, self._rng = spec, spec.key, text, hint, rng
        self._data = QueryDict() if data is None else data
        self.error = ""

    def _value(self) -> Any:
        """What was answered, or None."""
        raise NotImplementedError

    def _ask(self) -> str:
        return translate("Choose one of the answers.")

    def _other(self, value: Any) -> str:
        return ""

    def option_order(self) -> list[str] | None:
        """As shown, if it was shuffled."""
        return None

    @property
    def typed(self) -> str:
        return self._data.get(self.name, "")

    def _sent(self, name: str = "") -> list[str]:
        return list(dict.fromkeys(filter(None, self._data.getlist(name or self.name))))

    @property
    def missing_name(self) -> str:
        return self.name if self.has_options else f"{self.name}:missing"

    @property
    def reasons(self) -> list[Box]:
        offered = {
            Answer.Missing.NOT_APPLICABLE: self.spec.not_applicable and translate("Not applicable"),
            Answer.Missing.DONT_REMEMBER: self.spec.dont_remember and translate("I don’t remember"),
        }
        sent = self._sent(self.missing_name) if any(offered.values()) else []
        return [Box(f":{key}", label, f":{key}" in sent) for key, label in offered.items() if label]

    def _answers(self) -> list[str]:
        return [value for value in self._sent() if value not in {reason.value for reason in self.reasons}]

    def read(self) -> Given:
        value, reasons = self._value(), [reason for reason in self.reasons if reason.is_chosen]
        if len(reasons) + (value is not None) > 1:
            raise ValidationError(
                translate("“{option}” cannot go with another answer.", option=reasons[0].label)
            )
        other = self._other(value)
        if value is not None:
            return Given(value, other=other)
        if reasons:
            return Given(missing_reason=reasons[0].value[1:])
        if self.spec.required:
            raise ValidationError(self._ask())
        return Given(missing_reason=Answer.Missing.SKIPPED)


class Likert(QuestionType[specs.LikertSpec]):
    spec_class: ClassVar[type[specs.QuestionSpec]] = specs.LikertSpec
    template = "surveys/likert.html"
    has_options = True

    @property
    def points(self) -> list[Box]:
        labels, sent = enumerate(self.spec.point_labels(), start=1), self._sent()
        return [Box(str(point), label or str(point), str(point) in sent) for point, label in labels]

    @property
    def boxes(self) -> list[Box]:
        return self.points + self.reasons

    def _value(self) -> int | None:
        answers = self._answers()
        if answers and (len(answers) > 1 or not any(point.is_chosen for point in self.points)):
            raise ValidationError(self._ask())
        return int(answers[0]) if answers else None


class Differential(Likert):
    spec_class = specs.DifferentialSpec
    template = "surveys/differential.html"


class Versus(Likert):
    spec_class = specs.VersusSpec


class Instructed(Likert):
    spec_class = specs.InstructedSpec

    def __init__(self, spec: Any, text: str, *more: Any) -> None:
        super().__init__(spec, text.replace("{expected}", spec.in_words(int(spec.expected[0]))), *more)


class _WithOptions(QuestionType[C]):
    has_options: ClassVar[bool] = True

    def __init__(self, spec: C, *more: Any) -> None:
        super().__init__(spec, *more)
        self.options = list(spec.options)
        if spec.shuffle:
            self._rng().shuffle(self.options)
            self.options.sort(key=lambda o: spec.options.index(o) + 1 if o.other or o.exclusive else 0)

    def option_order(self) -> list[str] | None:
        return [option.key for option in self.options] if self.spec.shuffle else None

    @property
    def boxes(self) -> list[Box]:
        sent = self._sent()
        return [
            Box(each.key, each.text, each.key in sent, each.other, each.exclusive) for each in self.options
        ] + self.reasons

    @property
    def other_text(self) -> str:
        return self._data.get(f"{self.name}:other", "")

    def _chosen(self) -> list[specs.Option]:
        answers = self._answers()
        chosen = [option for option in self.spec.options if option.key in answers]
        if len(chosen) < len(answers):
            raise ValidationError(self._ask())
        return chosen

    def _other(self, value: Any) -> str:
        text, option = (
            _text(self.other_text, _LONGEST_OTHER),
            next((o for o in self.options if o.other), None),
        )
        if option and text and option not in self._chosen():
            raise ValidationError(translate("Choose “{option}”, or empty its box.", option=option.text))
        return text if option else ""


class Choice(_WithOptions[specs.ChoiceSpec]):
    spec_class: ClassVar[type[specs.QuestionSpec]] = specs.ChoiceSpec
    template = "surveys/options.html"

    def _value(self) -> str | None:
        if len(chosen := self._chosen()) > 1:
            raise ValidationError(self._ask())
        return chosen[0].key if chosen else None


class Dropdown(Choice):
    spec_class = specs.DropdownSpec
    template = "surveys/dropdown.html"


class Multiple(_WithOptions[specs.MultipleSpec]):
    spec_class = specs.MultipleSpec
    template = "surveys/options.html"
    takes_several = True

    @property
    def instruction(self) -> str:
        fewest, most = self.spec.min_choices, self.spec.max_choices
        if most is None:
            return (
                translate("Choose all that apply.")
                if fewest == 1
                else translate("Choose at least {number}.", number=fewest)
            )
        return how_many(fewest, most)

    def _ask(self) -> str:
        return translate("Choose at least {number}.", number=self.spec.min_choices)

    def _value(self) -> list[str] | None:
        chosen = self._chosen()
        alone = next((option for option in chosen if option.exclusive), None)
        if alone and len(chosen) > 1:
            raise ValidationError(translate("“{option}” cannot go with another answer.", option=alone.text))
        if (
            chosen
            and not alone
            and not self.spec.min_choices <= len(chosen) <= (self.spec.max_choices or len(chosen))
        ):
            raise ValidationError(self.instruction)
        return [option.key for option in chosen] or None


class Ranking(_WithOptions[specs.RankingSpec]):
    spec_class = specs.RankingSpec
    template = "surveys/ranking.html"
    has_options = False

    @property
    def places(self) -> list[str]:
        return [str(place) for place in range(1, len(self.options) + 1)]

    @property
    def rows(self) -> list[tuple[specs.Option, str]]:
        return [(option, self._data.get(f"{self.name}:place:{option.key}", "")) for option in self.options]

    def _ask(self) -> str:
        return translate(
            "Give each place from 1 to {number} to one of them. 1 is the best.", number=len(self.options)
        )

    def _value(self) -> list[str] | None:
        by_place = {place: option.key for option, place in self.rows}
        if not any(by_place):
            return None
        if by_place.keys() != set(self.places):
            raise ValidationError(self._ask())
        return [by_place[place] for place in self.places]


def _number(typed: str, low: float, high: float, whole: bool, ask: str) -> float | None:
    """Read from a text box, because a browser's number box silently turns 2,5 into 25."""
    text = unicodedata.normalize("NFKC", typed).strip().replace("−", "-").replace("\u066b", ".")
    thousands = "," if translation.voice().is_english else "[.,]"
    if re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}({thousands}\d{{3}})+", text):
        raise ValidationError(translate("Leave out the sign between thousands, or give fewer decimals."))
    if not text:
        return None
    if not re.fullmatch(r"[+-]?(\d{1,30}[.,]?\d*|[.,]\d+)", text) or len(text) > 60:
        raise ValidationError(ask)
    number = float(text.replace(",", "."))
    if whole and not number.is_integer():
        raise ValidationError(ask)
    if number < low:
        raise ValidationError(translate("Enter {number} or more.", number=f"{low:.15g}"))
    if number > high:
        raise ValidationError(translate("Enter {number} or less.", number=f"{high:.15g}"))
    return int(number) if number.is_integer() else number


class Number(QuestionType[specs.NumberSpec]):
    spec_class = specs.NumberSpec
    template = "surveys/line.html"

    def _ask(self) -> str:
        return translate("Enter a whole number.") if self.spec.whole else translate("Enter a number.")

    def _value(self) -> float | None:
        low = -_LARGEST_NUMBER if self.spec.min is None else self.spec.min
        high = _LARGEST_NUMBER if self.spec.max is None else self.spec.max
        return _number(self.typed, low, high, self.spec.whole, self._ask())

    @property
    def keyboard(self) -> str:
        # A phone's number pads have no minus sign.
        if self.spec.min is None or self.spec.min < 0:
            return "text"
        return "numeric" if self.spec.whole else "decimal"


class Slider(QuestionType[specs.SliderSpec]):
    """A range input always sends a value, so the field is a text box, which the page's script ties to one."""

    spec_class = specs.SliderSpec
    template = "surveys/slider.html"

    @property
    def instruction(self) -> str:
        return "" if self.error else self._ask()

    def _ask(self) -> str:
        spec = self.spec
        if spec.step == 1:
            return translate("Give a whole number from {low} to {high}.", low=spec.min, high=spec.max)
        return translate(
            "Give a number from {low} to {high}, in steps of {step}.",
            low=spec.min,
            high=spec.max,
            step=spec.step,
        )

    def _value(self) -> float | None:
        value = _number(self.typed, self.spec.min, self.spec.max, True, self._ask())
        if value is not None and (value - self.spec.min) % self.spec.step:
            raise ValidationError(self._ask())
        return value


def _text(typed: str, longest: int) -> str:
    # Browsers send a line break as two characters, but count it as one.
    text = typed.replace("\r\n", "\n").replace("\x00", "").strip()
    if len(text) > longest:
        raise ValidationError(
            translate("Shorten this to {most} characters; it has {number}.", most=longest, number=len(text))
        )
    return text


class LongText(QuestionType[specs.FreeTextSpec]):
    spec_class: ClassVar[type[specs.QuestionSpec]] = specs.FreeTextSpec
    template = "surveys/text.html"

    def _ask(self) -> str:
        return translate("Write an answer.")

    def _value(self) -> str | None:
        return _text(self.typed, self.spec.max_length) or None


class ShortText(LongText):
    spec_class = specs.ShortTextSpec
    template = "surveys/line.html"


QUESTION_TYPES: Registry[type[QuestionType[Any]]] = Registry("question")
for _kind in (
    Likert,
    Differential,
    Versus,
    Instructed,
    Slider,
    Choice,
    Dropdown,
    Multiple,
    Ranking,
    Number,
    LongText,
    ShortText,
):
    QUESTION_TYPES.add(_kind.spec_class.type_name, _kind)

"""The form that gives each column of a table its role, and so writes a request."""

from collections import defaultdict
from typing import Any

from django import forms

from analysis.formats import OF_REPORTS
from analysis.uploaded.request import KINDS, Request
from analysis.uploaded.source import Source

MOST_COLUMNS = 1_000  # two fields each, within what a request may hold

_ROLES = {
    "": "Not used",
    "Design": {
        "participant": "Participant’s id",
        "between": "Factor between participants",
        "within": "Factor within participants",
        "waves": "Wave (within, in time order)",
        "item": "Item that people share",
        "period": "Place in the order",
    },
    "Outcome": {
        "outcome": "Outcome (guess its kind)",
        "number": "Outcome: a number",
        "binary": "Outcome: yes or no",
        "ordinal": "Outcome: one Likert question",
        "time": "Outcome: a time",
        "choice": "Outcome: a choice among options",
    },
    "Scale": {"question": "Question of a scale", "reversed": "Reversed question of a scale"},
    "Other": {
        "covariate": "Covariate",
        "mediator": "Mediator",
        "event": "Finished (1) or cut off (0)",
        "gave_up": "Gave up (1) or not (0)",
        "weight": "Weight",
        "text": "Comments",
    },
}
_SINGLE = {role: role for role in ("participant", "item", "period", "event", "weight")} | {
    "gave_up": "mark of giving up"
}


def for_the_page(message: str) -> str:
    """Return a message with the form's field in place of the command's option for a scale's range."""
    return message.replace("such as --range ", "under “Range of each scale”, such as ")


def _text(label: str, hint: str, **more: Any) -> forms.CharField:
    return forms.CharField(label=label, help_text=hint, required=False, max_length=2_000, **more)


class RolesForm(forms.Form):
    range = _text("Range of the scales", "Such as 1:7, for the scales that have no range of their own.")
    ranges = _text(
        "Range of each scale",
        "One on each line, with the name of a scale or a column: trust=1:5",
        widget=forms.Textarea({"rows": 2}),
    )
    labels = _text(
        "Labels of the scale", "Only if they are not understood: from lowest to highest, with commas."
    )
    levels = _text(
        "Order of the first factor’s levels", "With commas. A difference is the later minus the earlier."
    )
    mediators = _text("Scales that are mediators", "Their names, with commas.")
    equivalence = _text(
        "Equivalence bound", "The smallest difference that matters; for times a ratio such as 1.25."
    )
    contrast = _text(
        "Planned contrasts",
        "Of the first factor, one on each line: NAME=a:-1,b:0.5,c:0.5",
        widget=forms.Textarea({"rows": 2}),
    )
    where = _text("Keep only rows with", "One on each line: COLUMN=VALUE", widget=forms.Textarea({"rows": 2}))
    keep_unfinished = forms.BooleanField(
        required=False, label="Keep unfinished responses of Qualtrics and LimeSurvey"
    )
    formats = forms.MultipleChoiceField(
        choices=list(OF_REPORTS.items())[1:],
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label="Besides HTML",
    )

    def __init__(self, source: Source, data: Any = None, initial: Any = None) -> None:
        super().__init__(data, initial=initial)
        self.settings, self.columns = [self[name] for name in self.fields], []
        for column in map(source.at, range(min(source.width, MOST_COLUMNS))):
            role, scale = f"role_{column.place}", f"scale_{column.place}"
            self.fields[role] = forms.ChoiceField(choices=_ROLES, required=False)
            self.fields[scale] = forms.CharField(required=False, max_length=100)
            self.fields[role].widget.attrs["aria-label"] = f"Role of {column.name}"
            self.fields[scale].widget.attrs |= {"aria-label": f"Scale of {column.name}", "size": 12}
            examples = list(dict.fromkeys(filter(None, column.cells)))[:4]
            self.columns.append((column, examples, self[role], self[scale]))

    def request(self) -> Request:
        """Return the request, or raise ValidationError if the roles contradict each other."""
        data, scales = self.cleaned_data, defaultdict[str, list[str]](list)
        request = Request(
            **{name: data[name] for name in ("range", "labels", "levels", "equivalence", "keep_unfinished")}
        )
        request.contrast, request.where, request.ranges = (
            [line for line in data[name].splitlines() if line.strip()]
            for name in ("contrast", "where", "ranges")
        )
        request.mediator = [name.strip() for name in data["mediators"].split(",") if name.strip()]
        latest = "Scale"
        for column, _, role_field, scale_field in self.columns:
            role = data[role_field.name]
            scale = data[scale_field.name].replace("=", "-")
            name = f"#{column.place + 1}"
            if role in ("question", "reversed"):
                scale = latest = scale or latest
            elif scale:
                raise forms.ValidationError(
                    f"“{column.name}” has a scale’s name, but is no question of a scale."
                )
            if role in _SINGLE and getattr(request, role):
                raise forms.ValidationError(f"Only one column can be the {_SINGLE[role]}.")
            if scale:
                scales[scale].append(f"-{name}" if role == "reversed" else name)
            elif role in _SINGLE:
                setattr(request, role, name)
            elif role in ("between", "within", "waves"):
                request.factors.append([role, name])
            elif role in KINDS:
                request.outcome.append(f"{name}:{role}")
            elif role:
                getattr(request, role).append(name)
        request.scale = [f"{name}={','.join(questions)}" for name, questions in scales.items()]
        # The form has no other way to say so: every scale that is no mediator is an outcome too.
        if request.outcome:
            request.outcome += [f"{name}:scale" for name in scales if name not in request.mediator]
        return request

"""What a report offers its owner to share of testers' words, with the figures about them that name nobody."""

import re
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from analysis.data.design import Design
from analysis.qualitative.remarks import CommentSet, Quote
from analysis.results.joint_display import JointDisplay, ThemeFigures
from analysis.results.result_types import Outcome
from analysis.sections import comment_tables

_WEB_ADDRESS = re.compile(r"(?:https?://|www\.)\S+", re.I)


def offer(
    design: Design, comment_set: CommentSet, display: JointDisplay | None, outcomes: list[Outcome]
) -> dict[str, Any]:
    """Return the offer as plain data, for `analysis.sharing.page`.

    All free text is in `words`, and the other entries point at it by its place there. Themes go by number.
    """
    if display is None:
        return {"words": []}
    passages, numbered = _Passages(design, comment_set), _numbered(display)
    titles = {outcome.name: outcome.title for outcome in outcomes}
    findings = [
        {
            "title": titles[each.outcome],
            "quotes": passages.quotes(each.quotes) + passages.quotes(each.dissent, "Dissent:"),
        }
        for each in display.findings
    ]
    originals = {new.name: old for new, old in zip(numbered.themes, display.themes, strict=True)}
    groups = [
        {
            "is_machine_made": is_machine_made,
            "tables": list(map(asdict, comment_tables.of_themes(design, themes, titles))),
            "themes": [
                {
                    "people": theme.people,
                    "undecided": theme.undecided,
                    "links": comment_tables.links(design, theme, titles),
                    "names": passages.names(theme, originals[theme.name]),
                    "label": theme.name,
                    "quotes": passages.quotes(theme.quotes),
                }
                for theme in themes
            ],
        }
        for is_machine_made in (False, True)
        if (themes := numbered.themes_of(is_machine_made))
    ]
    separation = display.suggestions and display.suggestions.separation
    return {
        "comments": display.comments,
        "writers": display.writers,
        "is_coding_unfinished": any(theme.undecided for theme in display.themes),
        "is_structure_weak": bool(separation and separation.is_weak),
        "agreement": asdict(comment_tables.agreement(numbered.coding.agreement)),
        "findings": findings,
        "groups": groups,
        "others": passages.others(),
        "words": passages.entries,
    }


def _numbered(display: JointDisplay) -> JointDisplay:
    """Replace each theme's name by a number, because a name is often made of testers' words."""
    labels = {}

    def renamed(theme: ThemeFigures, label: str) -> ThemeFigures:
        codes = [renamed(code, f"{label}.{number}") for number, code in enumerate(theme.codes, start=1)]
        if not theme.is_machine_made and not codes:
            labels[theme.name] = label
        return replace(theme, name=label, codes=codes)

    themes = [renamed(theme, f"Theme {number}") for number, theme in enumerate(display.themes, start=1)]
    agreement = [
        replace(code, name=labels.get(code.name, "A code in no theme")) for code in display.coding.agreement
    ]
    return replace(display, themes=themes, coding=replace(display.coding, agreement=agreement))


class _Passages:
    """Collects the passages that may be offered. Each method adds some and returns their places."""

    def __init__(self, design: Design, comment_set: CommentSet) -> None:
        self._design, self._comment_set, self._quoted = design, comment_set, set[str]()
        self.entries: list[dict[str, Any]] = []
        # Not screeners, "other" boxes or notes, which are where people name themselves.
        self._questions = {
            measure.full_name: measure.title
            for measure in design.measures.values()
            if measure.kind == "text"
            and measure.table == "answers"
            and measure.step not in design.screening_steps
        }

    def _may_leave(self, comment: str) -> bool:
        return (
            comment in self._comment_set.remarks
            and self._comment_set.remarks[comment].question in self._questions
        )

    def _add(self, text: str, comments: Iterable[str], **details: str) -> int:
        people = sorted({self._comment_set.remarks[key].reference for key in comments})
        self.entries.append({"text": _WEB_ADDRESS.sub("[address]", text), "people": people, **details})
        return len(self.entries) - 1

    def quotes(self, quotes: list[Quote], lead: str = "") -> list[int]:
        places = []
        for quote in quotes:
            if self._may_leave(quote.comment):
                self._quoted.add(quote.comment)
                caption = [comment_tables.condition_name(self._design, quote.levels), quote.why]
                details = {"lead": lead, "caption": ". ".join(filter(None, caption))}
                places.append(self._add(quote.text, [quote.comment], **details))
        return places

    def names(self, numbered: ThemeFigures, theme: ThemeFigures) -> list[int]:
        """Add the names of a theme and of its codes."""
        places = []
        for new, old in zip([numbered, *numbered.codes], [theme, *theme.codes], strict=True):
            comments = self._behind(old, theme)
            if not old.is_machine_made or all(map(self._may_leave, comments)):
                places.append(self._add(self._comment_set.mask(old.name), comments, label=new.name))
        return places

    def _behind(self, part: ThemeFigures, theme: ThemeFigures) -> list[str]:
        """Return the comments whose words a name may be made of."""
        suggested = self._comment_set.suggestions.themes if self._comment_set.suggestions else []
        candidates = suggested if part.is_machine_made else self._comment_set.coded
        return [each.comment for whole in candidates if whole.name == theme.name for each in whole.passages]

    def others(self) -> list[int]:
        """Add the comments that are quoted nowhere else, the starred ones first."""
        rest = [each for key, each in self._comment_set.remarks.items() if key not in self._quoted]
        return [
            self._add(
                self._comment_set.mask(each.text),
                [each.key],
                caption=f"{self._design.label(each.levels)}. Asked: {self._questions[each.question]}",
            )
            for each in sorted(rest, key=lambda each: not each.is_starred)
            if self._may_leave(each.key)
        ]

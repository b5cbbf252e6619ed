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
    design: Design, said: CommentSet, display: JointDisplay | None, outcomes: list[Outcome]
) -> dict[str, Any]:
    """Return plain data for `analysis.sharing.page`.

    All free text is in `words`, and the other entries point at it by its place there. Themes go by number.
    """
    if display is None:
        return {"words": []}
    catalogue, numbered = _Words(design, said), _numbered(display)
    shown = comment_tables.of_display(design, numbered, outcomes) or {}
    findings = [
        {"title": title, "quotes": catalogue.quotes(quotes) + catalogue.quotes(dissent, "Dissent:")}
        for title, _, _, quotes, dissent in shown["findings"]
    ]
    originals = {new.name: old for new, old in zip(numbered.themes, display.themes, strict=True)}
    groups = [
        {
            "is_machine_made": kind == "suggested",
            "tables": list(map(asdict, shown[kind]["tables"])),
            "themes": [
                {
                    "people": theme.people,
                    "links": links,
                    "names": catalogue.names(theme, originals[theme.name]),
                    "label": theme.name,
                    "quotes": catalogue.quotes(quotes),
                }
                for theme, links, quotes in shown[kind]["themes"]
            ],
        }
        for kind in ("coded", "suggested")
        if shown[kind]
    ]
    separation = display.suggestions and display.suggestions.separation
    return {
        "comments": display.comments,
        "writers": display.writers,
        "is_coding_unfinished": display.coding.read < display.coding.comments,
        "is_structure_weak": bool(separation and separation.is_weak),
        "agreement": asdict(shown["agreement"]),
        "findings": findings,
        "groups": groups,
        "others": catalogue.others(),
        "words": catalogue.entries,
    }


def _numbered(display: JointDisplay) -> JointDisplay:
    """A theme's name is often made of testers' words, even if a coder gave it."""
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


class _Words:
    def __init__(self, design: Design, said: CommentSet) -> None:
        self._design, self._said, self._quoted = design, said, set[str]()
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
        return comment in self._said.remarks and self._said.remarks[comment].question in self._questions

    def _add(self, text: str, comments: Iterable[str], **about: str) -> int:
        people = sorted({self._said.remarks[key].reference for key in comments})
        self.entries.append({"text": _WEB_ADDRESS.sub("[address]", text), "people": people, **about})
        return len(self.entries) - 1

    def quotes(self, quotes: list[tuple[Quote, str]], lead: str = "") -> list[int]:
        usable = [(quote, label) for quote, label in quotes if self._may_leave(quote.comment)]
        self._quoted |= {quote.comment for quote, _ in usable}
        return [
            self._add(q.text, [q.comment], lead=lead, caption=". ".join(filter(None, [label, q.why])))
            for q, label in usable
        ]

    def names(self, numbered: ThemeFigures, theme: ThemeFigures) -> list[int]:
        """Those of a theme and of its codes."""
        places = []
        for new, old in zip([numbered, *numbered.codes], [theme, *theme.codes], strict=True):
            comments = self._behind(old, theme)
            if not old.is_machine_made or all(map(self._may_leave, comments)):
                places.append(self._add(self._said.mask(old.name), comments, label=new.name))
        return places

    def _behind(self, part: ThemeFigures, theme: ThemeFigures) -> list[str]:
        """The comments whose words a name may be made of."""
        suggested = self._said.suggestions.themes if self._said.suggestions else []
        candidates = suggested if part.is_machine_made else self._said.coded
        return [each.comment for whole in candidates if whole.name == theme.name for each in whole.passages]

    def others(self) -> list[int]:
        """The comments that are quoted nowhere else, the starred ones first."""
        rest = [each for key, each in self._said.remarks.items() if key not in self._quoted]
        return [
            self._add(
                self._said.mask(each.text),
                [each.key],
                caption=f"{self._design.label(each.levels)}. Asked: {self._questions[each.question]}",
            )
            for each in sorted(rest, key=lambda each: not each.is_starred)
            if self._may_leave(each.key)
        ]

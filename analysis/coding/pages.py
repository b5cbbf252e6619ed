"""What the pages of the Code tab share."""

from typing import Any

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from studies.models import Mode, State, Study
from studies.workspace import chosen_mode, render_tab

_PAGES = {
    "code": "Comments",
    "codebook": "Codebook",
    "suggested-themes": "Suggested themes",
    "agreement": "Agreement",
    "codings": "As a table",
}


def mode_of(request: HttpRequest, study: Study) -> Mode:
    """The one asked for, or else the first that anybody has completed."""
    if asked := request.GET.get("mode"):
        return chosen_mode(asked)
    done = dict(study.participants.filter(state=State.COMPLETED).values_list("mode").annotate(Count("pk")))
    return next((mode for mode in Mode if mode in done), Mode.LIVE)


def render(
    request: HttpRequest, study: Study, here: str, template: str = "", status: int = 200, **context: Any
) -> HttpResponse:
    around = {"pages": _PAGES, "here": here, "mode": mode_of(request, study), "modes": Mode.choices}
    return render_tab(request, study, "code", f"coding/{template or here}", status, **around | context)


def back_to(request: HttpRequest, study: Study, page: str) -> HttpResponse:
    return redirect(f"{reverse(page, args=[study.slug])}?mode={mode_of(request, study)}")


def number(text: str | None) -> int:
    """-1, which no row has, for anything but an id or a place."""
    return int(text) if text and text.isascii() and text.isdecimal() and len(text) < 10 else -1

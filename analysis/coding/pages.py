"""What the pages of the Code tab share."""

from typing import Any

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
    """Return the mode asked for, or else the first that anybody has completed."""
    if asked := request.GET.get("mode"):
        return chosen_mode(asked)
    done = set(study.participants.filter(state=State.COMPLETED).values_list("mode", flat=True).distinct())
    return next((mode for mode in Mode if mode in done), Mode.LIVE)


def render(
    request: HttpRequest, study: Study, here: str, template: str = "", status: int = 200, **context: Any
) -> HttpResponse:
    frame = {"pages": _PAGES, "here": here, "mode": mode_of(request, study), "modes": Mode.choices}
    return render_tab(request, study, "code", f"coding/{template or here}", status, **frame | context)


def back_to(request: HttpRequest, study: Study, page: str) -> HttpResponse:
    return redirect(f"{reverse(page, args=[study.slug])}?mode={mode_of(request, study)}")


def number(text: str | None) -> int:
    """Return the text as an id or a place. Anything else gives -1, which no row has."""
    return int(text) if text and text.isascii() and text.isdecimal() and len(text) < 10 else -1

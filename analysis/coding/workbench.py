"""The page on which one coder works. It shows nobody else's codings, and no condition unless asked to."""

import unicodedata
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from analysis.coding import codebook, comments, pages, searches
from analysis.data.design import Design
from analysis.models import Coder, Coding, Comment, Reading
from core.errors import InputError
from core.models import User
from studies.models import Study
from studies.workspace import Role, published, role_of, team_page

_AT_ONCE = 25
_SHOW = {
    "": "All",
    "unread": "Not done yet",
    "uncoded": "Done, with no code",
    "starred": "Starred",
    "notes": "Notes",
}


def _folded(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not "\u0300" <= c <= "\u036f")


def _is_revealed(request: HttpRequest, study: Study) -> bool:
    return bool(request.GET.get("reveal")) and role_of(request.user, study) != Role.CODER


def _filtered(request: HttpRequest, every: QuerySet[Comment], coder: Coder) -> QuerySet[Comment]:
    found = {
        "unread": every.exclude(readings__coder=coder),
        "uncoded": every.filter(readings__coder=coder).exclude(codings__coder=coder),
        "starred": every.filter(is_starred=True),
        "notes": every.filter(question=""),
    }.get(request.GET.get("show", ""), every)
    if code := request.GET.get("code"):
        found = found.filter(pk__in=coder.codings.filter(code=pages.number(code)).values("comment"))
    return found


def _matching(request: HttpRequest, found: QuerySet[Comment], is_revealed: bool) -> list[tuple[str, int]]:
    """Keys begin with a random id, so their order says nothing of when a tester came or what they got."""
    asked, words = request.GET, _folded(request.GET.get("q", "")).split()
    factor, _, level = asked.get("level", "").partition("=") if is_revealed else ("", "", "")
    return sorted(
        (key, pk)
        for pk, key, text, question, of_visit, of_person in found.values_list(
            "pk", "key", "text", "question", "visit__levels", "participant__levels"
        )
        if asked.get("question", "") in ("", question)
        if not factor or (of_person | (of_visit or {})).get(factor) == level
        if not words or all(word in _folded(f"{text} {key}") for word in words)
    )


def _cards(request: HttpRequest, ids: list[int], coder: Coder, design: Design) -> list[dict[str, Any]]:
    own = Prefetch("codings", coder.codings.select_related("code"), "own")
    found = (
        Comment.objects.select_related("visit", "participant", "author").prefetch_related(own).in_bulk(ids)
    )
    is_revealed = _is_revealed(request, coder.study)
    read = set(coder.readings.filter(comment__in=ids).values_list("comment", flat=True))
    return [
        {
            "comment": each,
            "asked": getattr(design.measures.get(each.question), "title", ""),
            "is_read": each.pk in read,
            "codings": [
                (coding, each.text[coding.start : coding.end] * (coding.end - coding.start < len(each.text)))
                for coding in each.own
            ],
            "condition": is_revealed
            and design.label(each.participant.levels | (each.visit.levels if each.visit else {})),
        }
        for each in (found[pk] for pk in ids if pk in found)
    ]


@team_page
@published
def workbench(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    mode = pages.mode_of(request, study)
    coder = comments.coder_of(study, user)
    design = comments.design_of(study)
    every, search = comments.of_mode(study, mode), searches.latest(study, mode)
    matching = _matching(request, _filtered(request, every, coder), _is_revealed(request, study))
    if like := request.GET.get("like"):
        ids = dict(matching)
        near = search.result["similar"].get(like, []) if search and search.result else []
        matching = rest = [(key, ids[key]) for key in (like, *near) if key in ids]
    else:
        # Going on after a key skips nothing, though finishing comments takes them out of a filter.
        rest = [each for each in matching if each[0] > request.GET.get("after", "")]
    asked = every.exclude(question="").values_list("question", flat=True).distinct().order_by("question")
    return pages.render(
        request,
        study,
        "code",
        cards=_cards(request, [pk for _, pk in rest[:_AT_ONCE]], coder, design),
        after=rest[_AT_ONCE - 1][0] if len(rest) > _AT_ONCE else "",
        codes=list(study.codes.all()),
        total=every.count(),
        read=every.filter(readings__coder=coder).count(),
        matching=len(matching),
        shows=_SHOW,
        questions={name: design.measures[name].title for name in asked},
        levels={f"{f.key}={x.key}": design.label({f.key: x.key}) for f in design.factors for x in f.levels},
        has_search=bool(search),
    )


@transaction.atomic
def _act(sent: Any, comment: Comment, coder: Coder) -> None:
    action = sent.get("action", "code")
    if "remove" in sent:
        comment.codings.filter(coder=coder, pk=pages.number(sent["remove"])).delete()
    elif action == "star":
        Comment.objects.filter(pk=comment.pk).update(is_starred=not comment.is_starred)
    elif action == "undone":
        Reading.objects.filter(comment=comment, coder=coder).delete()
    else:
        if action != "done":
            start, end = (
                pages.number(sent.get(name)) if sent.get(name) else place
                for name, place in (("start", 0), ("end", len(comment.text)))
            )
            if not 0 <= start < end <= len(comment.text):
                raise InputError("That passage is not in the comment.")
            # A shortcut names its code by id, so that it survives a renaming by somebody else.
            code = (
                coder.study.codes.filter(pk=pages.number(sent["code"])).first()
                if "code" in sent
                else codebook.named(coder.study, sent.get("name", ""))
            )
            if code is None:
                raise InputError("That code has been merged or deleted. Reload the page.")
            coding, is_new = Coding.objects.get_or_create(
                comment=comment, coder=coder, code=code, start=start, end=end
            )
            if action == "toggle" and not is_new:
                coding.delete()
        Reading.objects.get_or_create(comment=comment, coder=coder)


@team_page
@require_POST
def change(request: HttpRequest, user: User, study: Study, comment_id: int) -> HttpResponse:
    """A script gets the comment's card back; a plain form gets the page."""
    comment = get_object_or_404(comments.of_study(study), pk=comment_id)
    coder = comments.coder_of(study, user)
    is_script = "script" in request.POST
    try:
        _act(request.POST, comment, coder)
    except InputError as error:
        if is_script:
            return HttpResponse(str(error), status=422, content_type="text/plain; charset=utf-8")
        messages.error(request, str(error))
    if not is_script:
        return redirect(
            f"{reverse('code', args=[study.slug])}?{request.GET.urlencode()}#comment-{comment_id}"
        )
    [card] = _cards(request, [comment_id], coder, comments.design_of(study))
    mode = comment.participant.mode
    context = {
        "study": study,
        "card": card,
        "mode": mode,
        "codes": study.codes.all(),
        "read": comments.of_study(study).filter(participant__mode=mode, readings__coder=coder).count(),
        "has_search": study.theme_searches.filter(mode=mode, result__isnull=False).exists(),
    }
    return render(request, "admin/study/coding/changed.html", context)

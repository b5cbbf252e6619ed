"""Moving, duplicating and removing the parts of a draft."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from core.errors import InputError
from core.models import User
from core.schema.specs import Location
from studies.designer import changes
from studies.designer.outline import Node, Outline, path_of
from studies.designer.renaming import duplicate, within
from studies.models import Study
from studies.versioning import drafts
from studies.workspace import editors_page, posted_revision


def _place(outline: Outline, node: Node, sent: Any) -> tuple[Location, int]:
    """The list that the part goes to, and its index there before the part is taken out."""
    action, (*parent, index) = sent.get("action"), node.location
    if action in ("up", "down"):
        return tuple(parent), max(0, int(index) + (-1 if action == "up" else 2))
    path, _, at = sent.get("to", "").partition("@")
    target, at = outline.collections.get(path), at or "999"
    if target is None or not (at.isascii() and at.isdecimal() and len(at) < 5):
        raise Http404
    if not isinstance(node.spec, target.family) or target.location[: len(node.location)] == node.location:
        raise InputError(f"{node.name} cannot go there.")
    return target.location, int(at)


@editors_page
@require_POST
def rearrange(request: HttpRequest, user: User, study: Study, path: str) -> HttpResponse:
    protocol, action = study.draft_protocol(), request.POST.get("action", "")
    outline, document = Outline(protocol), protocol.model_dump()
    try:
        node = outline.nodes.get(path)
        if posted_revision(request) != study.revision:
            raise InputError(changes.meanwhile(study, posted_revision(request)))
        if node is None or not node.is_entry:
            raise InputError("That part is no longer in the draft.")
        entries, index = within(document, node.location[:-1]), int(node.location[-1])
        entry = entries[index]
        if action == "remove":
            del entries[index]
            messages.success(request, f"{node.name} is removed. Undo brings it back.")
        elif action == "duplicate":
            entries.insert(index + 1, entry := duplicate(protocol, node.spec))
        else:
            target, at = _place(outline, node, request.POST)
            entries[index] = None
            within(document, target).insert(at, entry)
            entries.remove(None)
        drafts.save_draft(study, document, study.revision)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("design", study.slug)
    # The part keeps the focus, so that a key can move it again.
    now = next(
        (
            at
            for at, each in Outline(study.draft_protocol()).nodes.items()
            if within(document, each.location) is entry
        ),
        "",
    )
    ending = f"?moved={now}&by={action}#part-{now}" if now else f"#{path_of(node.location[:-1])}"
    return redirect(reverse("design", args=[study.slug]) + ending)

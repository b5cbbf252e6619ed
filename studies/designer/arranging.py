"""The view that moves, duplicates or removes a part of a draft."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from core.errors import InputError
from core.models import User
from core.schema.specs import Location
from studies.designer import changes
from studies.designer.outline import Node, Outline, path_of
from studies.designer.renaming import duplicate, value_at
from studies.models import Study
from studies.versioning import drafts
from studies.workspace import editors_page, posted_revision

_END_OF_LIST = "999"


def _destination(outline: Outline, node: Node, posted: QueryDict) -> tuple[Location, int]:
    """Return the list that the part moves to, and its index there before the part is taken out."""
    action, parent, index = posted.get("action"), node.location[:-1], int(node.location[-1])
    if action == "up":
        return parent, max(0, index - 1)
    if action == "down":
        return parent, index + 2
    path, _, position = posted.get("to", "").partition("@")
    target, position = outline.collections.get(path), position or _END_OF_LIST
    if target is None or not (position.isascii() and position.isdecimal() and len(position) < 5):
        raise Http404
    is_inside_itself = target.location[: len(node.location)] == node.location
    if is_inside_itself or not isinstance(node.spec, target.family):
        raise InputError(f"{node.name} cannot go there.")
    return target.location, int(position)


@editors_page
@require_POST
def rearrange(request: HttpRequest, user: User, study: Study, path: str) -> HttpResponse:
    protocol, action = study.draft_protocol(), request.POST.get("action", "")
    outline, document = Outline(protocol), protocol.model_dump()
    try:
        node = outline.nodes.get(path)
        if posted_revision(request) != study.revision:
            raise InputError(changes.conflict_message(study, posted_revision(request)))
        if node is None or not node.is_entry:
            raise InputError("That part is no longer in the draft.")
        entries, index = value_at(document, node.location[:-1]), int(node.location[-1])
        entry = entries[index]
        if action == "remove":
            del entries[index]
            messages.success(request, f"{node.name} is removed. Undo brings it back.")
        elif action == "duplicate":
            entries.insert(index + 1, entry := duplicate(protocol, node.spec))
        else:
            target, position = _destination(outline, node, request.POST)
            entries[index] = None  # keeps the other indexes valid until the part is inserted
            value_at(document, target).insert(position, entry)
            entries.remove(None)
        drafts.save_draft(study, document, study.revision)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("design", study.slug)
    # The part keeps the focus, so that a key can move it again.
    design_url = reverse("design", args=[study.slug])
    for new_path, moved in Outline(study.draft_protocol()).nodes.items():
        if value_at(document, moved.location) is entry:
            return redirect(f"{design_url}?moved={new_path}&by={action}#part-{new_path}")
    return redirect(f"{design_url}#{path_of(node.location[:-1])}")

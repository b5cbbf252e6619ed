from functools import reduce
from operator import getitem
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.text import capfirst
from django.views.decorators.http import require_POST

from core.errors import InputError
from core.models import User
from core.specs import Location, Problem, Spec, Typed
from studies import drafts, languages, publishing
from studies.designer.forms import PartEditor
from studies.designer.outline import Outline, path_of
from studies.models import Study
from studies.protocol.document import Protocol
from studies.protocol.references import References
from studies.workspace import posted_revision, render_tab, study_page


@study_page
def design(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    protocol = study.draft_protocol()
    outline, blocking = Outline(protocol), publishing.problems(protocol)

    def linked(problems: list[Problem]) -> list[tuple[str, str, str]]:
        links = []
        for location, message in problems:
            collection, node = outline.collections.get(path_of(location)), outline.nearest(location)
            if location[:1] == ("languages",) and location[1:] and location[-1] != "key":
                code = protocol.languages[int(location[1])].key
                links.append((reverse("translate", args=[study.slug, code]), code, message))
            elif collection:
                links.append((f"#{collection.path}", collection.title, message))
            else:
                links.append((reverse("edit-part", args=[study.slug, node.path]), node.name, message))
        return links

    return render_tab(
        request,
        study,
        "design",
        outline=outline,
        blocking=linked(blocking),
        advice=[] if blocking else linked(publishing.advice(protocol)),
        languages=[(each.key, languages.name_of(each)) for each in protocol.languages],
        takes_lists=any(spec.takes_uploads for spec in protocol.recommenders),
        has_changes=publishing.has_changes(study),
        versions=study.versions.defer("text").select_related("catalogue", "published_by").reverse(),
    )


@study_page
def edit_part(request: HttpRequest, user: User, study: Study, path: str) -> HttpResponse:
    protocol = study.draft_protocol()
    node = Outline(protocol).nodes.get(path)
    if node is None:
        return _gone(request, study)
    kind, value = type(node.spec), node.spec.model_dump()
    if issubclass(kind, Typed) and (name := request.GET.get("type", "")) in dict(node.other_types):
        kind = kind.registry[name]
        value = {**{field: value[field] for field in kind.document_fields() if field in value}, "type": name}
    heading = f"{kind.label}: {node.name}" if node.is_entry else kind.label
    return _edit(request, study, protocol, node.location, kind, value, heading)


@study_page
def add_part(request: HttpRequest, user: User, study: Study, path: str) -> HttpResponse:
    protocol = study.draft_protocol()
    collection = Outline(protocol).collections.get(path)
    if collection is None:
        return _gone(request, study)
    kind, value = collection.family, {}
    if collection.types:
        if (name := request.GET.get("type", "")) not in collection.types:
            raise Http404
        kind, value = collection.types[name], {"type": name}
    heading = f"New {collection.noun}" + f": {kind.label}" * bool(value)
    return _edit(
        request, study, protocol, (*collection.location, len(collection.nodes)), kind, value, heading
    )


def _edit(
    request: HttpRequest,
    study: Study,
    protocol: Protocol,
    location: Location,
    kind: type[Spec],
    value: dict[str, Any],
    heading: str,
) -> HttpResponse:
    references = References(protocol, publishing.installation(study.slug))
    editor = PartEditor(kind, value, references, location, request.POST or None)
    revision, failure = study.revision, ""
    if request.method == "POST":
        revision = posted_revision(request)
        try:
            if revision != study.revision:
                raise drafts.StaleRevisionError
            if (part := editor.validated()) is not None:
                drafts.save_draft(study, _with_part(protocol, location, part), revision)
                messages.success(request, "The draft is saved.")
                if "stay" in request.POST:
                    return redirect("edit-part", study.slug, path_of(location))
                return _back_to(study, location)
            failure = "Nothing was saved yet. Mend the fields that are marked below."
        except drafts.StaleRevisionError as error:
            failure = f"{error} What you typed is still below: copy it, then open the Design tab again."
        except InputError as error:
            failure = capfirst(str(error))
    context = {"editor": editor, "heading": heading, "about": kind.__doc__, "revision": revision}
    return render_tab(request, study, "design", "part", 422 if failure else 200, failure=failure, **context)


def _with_part(protocol: Protocol, location: Location, part: dict[str, Any]) -> dict[str, Any]:
    if not location:
        return part
    document = protocol.model_dump()
    parent, last = _within(document, location[:-1]), location[-1]
    if isinstance(last, int):
        parent[last : last + 1] = [part]
    else:
        parent[last] = part
    return document


def _within(document: Any, location: Location) -> Any:
    return reduce(getitem, location, document)


@study_page
@require_POST
def rearrange(request: HttpRequest, user: User, study: Study, path: str) -> HttpResponse:
    """Move a part up or down its list, or remove it."""
    protocol = study.draft_protocol()
    node = Outline(protocol).nodes.get(path)
    if node is None or not node.is_entry:
        return _gone(request, study)
    shift = {"up": -1, "down": 1, "remove": 0}.get(request.POST.get("action", ""))
    if shift is None:
        raise Http404
    document, index = protocol.model_dump(), int(node.location[-1])
    entries = _within(document, node.location[:-1])
    entry = entries.pop(index)
    if shift:
        entries.insert(max(0, index + shift), entry)
    try:
        drafts.save_draft(study, document, posted_revision(request))
    except InputError as error:
        messages.error(request, str(error))
        return redirect("design", study.slug)
    return _back_to(study, node.location)


def _back_to(study: Study, location: Location) -> HttpResponse:
    section = location[:-1] if len(location) > 1 else location
    return redirect(f"{reverse('design', args=[study.slug])}#{path_of(section)}")


def _gone(request: HttpRequest, study: Study) -> HttpResponse:
    messages.error(request, "That part is no longer in the draft.")
    return redirect("design", study.slug)

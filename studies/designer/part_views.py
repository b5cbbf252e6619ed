"""The page that adds or edits one part of a draft."""

from collections import Counter
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.text import capfirst, slugify

from core.errors import InputError
from core.models import User
from core.schema.specs import Location, Problem, Spec, Typed
from studies.designer import changes, renaming, settings
from studies.designer.forms import PartEditor
from studies.designer.outline import Node, Outline, path_of
from studies.models import Study
from studies.previews import step_previews
from studies.protocol import parsing
from studies.protocol.document import Factor, Protocol
from studies.protocol.references import References
from studies.protocol.steps.base import StepSpec
from studies.versioning import drafts, publishing
from studies.workspace import editors_page, posted_revision, render_tab

_MOST_TAGS = 100


@editors_page
def edit_part(request: HttpRequest, user: User, study: Study, path: str) -> HttpResponse:
    protocol = study.draft_protocol()
    node = _meant(request, study, path) or Outline(protocol).nodes.get(path)
    if node is None:
        return _gone(request, study)
    kind, value = type(node.spec), node.spec.model_dump()
    if issubclass(kind, Typed) and (name := request.GET.get("type", "")) in dict(node.other_types):
        kind = kind.registry[name]
        value = {**{field: value[field] for field in kind.document_fields() if field in value}, "type": name}
    heading = f"{kind.label}: {node.name}" if node.is_entry else kind.label
    return _Page(request, user, study, protocol, node.location, kind, value).respond(heading)


@editors_page
def add_part(request: HttpRequest, user: User, study: Study, path: str) -> HttpResponse:
    protocol = study.draft_protocol()
    collection = Outline(protocol).collections.get(path)
    if collection is None:
        return _gone(request, study)
    kind = collection.family
    name = request.GET.get("type", "")
    location = (*collection.location, len(collection.nodes))
    value, heading = dict[str, Any](), f"New {collection.noun}"
    if collection.types:
        if name not in collection.types:
            raise Http404
        kind, value = collection.types[name], {"type": name}
        heading += f": {kind.label}"
    if "key" in kind.model_fields and path != "languages":
        stem = slugify(value.get("type", collection.noun)).replace("-", "_")
        value["key"] = renaming.free_key(stem, renaming.keys_in(protocol))
    if issubclass(kind, StepSpec):
        value |= settings.for_new_step(protocol, kind, location)
    return _Page(request, user, study, protocol, location, kind, value).respond(heading)


def _gone(request: HttpRequest, study: Study) -> HttpResponse:
    messages.error(request, "That part is no longer in the draft.")
    return redirect("design", study.slug)


def _meant(request: HttpRequest, study: Study, path: str) -> Node | None:
    """Parts are addressed by their place, so the one that a form was opened for may have moved since."""
    base = study.revisions.filter(number=posted_revision(request)).first()
    if not (old := base and Outline(parsing.parse(base.document)).nodes.get(path)):
        return None
    nodes = Outline(study.draft_protocol()).nodes.values()
    same = [each for each in nodes if (type(each.spec), each.name) == (type(old.spec), old.name)]
    return same[0] if len(same) == 1 else next((each for each in same if each.path == path), None)


class _Page:
    def __init__(
        self,
        request: HttpRequest,
        user: User,
        study: Study,
        protocol: Protocol,
        location: Location,
        kind: type[Spec],
        value: dict[str, Any],
    ) -> None:
        self._request, self._user, self._study, self._protocol = request, user, study, protocol
        self._location, self._kind, self._value = location, kind, value
        self._references = References(protocol, publishing.installation(study.slug))
        self._editor = PartEditor(kind, value, self._references, location, request.POST or None)
        self._is_new = path_of(location) not in Outline(protocol).nodes

    def respond(self, heading: str) -> HttpResponse:
        request, study, location = self._request, self._study, self._location
        if "preview" in request.POST:
            return self._preview()
        revision = posted_revision(request) if request.POST else study.revision
        context: dict[str, Any] = {"revision": revision, "failure": ""}
        if not request.POST:
            outline, size = Outline(self._protocol), len(location)
            own = (
                each
                for each in publishing.problems(self._protocol)
                if outline.nearest(each.location).location == location
            )
            self._editor.point_at(
                [Problem(at[size:], message) for at, message in own if path_of(at) not in outline.collections]
            )
        elif revision != study.revision:
            context |= self._conflict(revision)
        else:
            try:
                return self._save()
            except InputError as error:
                context["failure"] = capfirst(str(error))
        context |= {
            "editor": self._editor,
            "heading": heading,
            "about": self._kind.__doc__,
            "has_preview": location[:1] in (("steps",), ("questionnaires",))
            and "steps" not in self._kind.model_fields,
            "factors": self._protocol.factors,
            "choices": self._choices(),
        }
        return render_tab(request, study, "design", "part", 422 if context["failure"] else 200, **context)

    def _conflict(self, revision: int) -> dict[str, Any]:
        request, study = self._request, self._study
        opened = request.resolver_match.kwargs["path"] if request.resolver_match else ""
        if self._is_new:
            parent = path_of(self._location[:-2])
            meant = _meant(request, study, parent)
            address = request.get_full_path() if meant and meant.path == parent else ""
        else:
            meant = _meant(request, study, opened)
            address = (
                meant and f"{reverse('edit-part', args=[study.slug, meant.path])}?{request.GET.urlencode()}"
            ) or ""
        advice = (
            "."
            if address
            else ", but its place in the draft is gone: copy it, and open the Design tab again."
        )
        return {
            "failure": f"{changes.meanwhile(study, revision)} What you typed is still below{advice}",
            "changes": changes.since_revision(study, revision),
            "overwrite_at": address,
        }

    def _document(self) -> dict[str, Any]:
        if (part := self._editor.validated()) is None:
            raise InputError("Nothing was saved yet. Mend the fields that are marked below.")
        if not self._location:
            return part
        document, last = self._protocol.model_dump(), self._location[-1]
        if not self._is_new and part.get("key") != self._value.get("key"):
            renaming.follow(self._protocol, document, self._location, part["key"])
        parent = renaming.within(document, self._location[:-1])
        if isinstance(last, int):
            parent[last : last + 1] = [part]
        else:
            parent[last] = part
        return document

    def _save(self) -> HttpResponse:
        study, location, document, bound = self._study, self._location, self._document(), []
        if self._kind is Factor:
            document = (edited := parsing.parse(document)).model_dump()
            bound = settings.bind(edited, document, location)
        drafts.save_draft(study, document, study.revision)
        messages.success(
            self._request,
            "The draft is saved." + f" These steps now follow the factor: {', '.join(bound)}." * bool(bound),
        )
        if "stay" in self._request.POST:
            return redirect("edit-part", study.slug, path_of(location))
        place = (
            f"part-{path_of(location)}"
            if location and isinstance(location[-1], int)
            else path_of(location[:1])
        )
        return redirect(f"{reverse('design', args=[study.slug])}#{place}")

    def _preview(self) -> HttpResponse:
        """Of what is in the form, saved or not. A questionnaire is shown in the first step that asks it."""
        try:
            protocol = parsing.parse(self._document())
        except InputError:
            return step_previews.notice(
                self._request, "The page shows once the form is filled in. Save says what is missing."
            )
        if self._location[0] == "steps":
            own = (
                each.location
                for each in protocol.placed_steps()
                if each.location == self._location[: len(each.location)]
            )
            location = next(own, None)
        else:
            protocol, location = step_previews.pager(protocol, int(self._location[1]))
        if location is None:
            return step_previews.notice(self._request, "This part has no page of its own.")
        return step_previews.page(self._request, self._user, self._study, protocol, location)

    def _choices(self) -> dict[str, dict[str, Any]]:
        """What the page's script offers in a rule, once its question, factor or attribute is chosen."""
        protocol, tags = self._references.protocol, dict[str, Counter[str]]()
        for facts in (
            (self._references.items or ()) if self._location[:1] in (("steps",), ("recommenders",)) else ()
        ):
            for name, value in facts.items():
                if isinstance(value, list):
                    tags.setdefault(name, Counter()).update(value)
        questions = (question for page in protocol.questionnaires for question in page.questions)
        return {
            "question": {
                q.key: [(o.key, o.text) for o in getattr(q, "options", ()) if hasattr(o, "key")]
                for q in questions
            },
            "factor": {
                f.key: [(level.key, level.title or level.key) for level in f.levels] for f in protocol.factors
            },
            "attribute": {
                name: sorted(tag for tag, _ in own.most_common(_MOST_TAGS)) for name, own in tags.items()
            },
        }

"""The Design tab."""

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from core.models import User
from core.specs import Problem
from studies import drafts, languages, publishing
from studies.designer import changes, diagram
from studies.designer.outline import Outline, path_of, row_fields
from studies.models import LaunchCheck, Study
from studies.protocol import conditions
from studies.protocol.document import Protocol
from studies.workspace import render_tab, study_page


def linked(study: Study, protocol: Protocol, problems: list[Problem]) -> list[tuple[str, str, str]]:
    """Each problem after the address and name of the place to mend it."""
    outline, links = Outline(protocol), []
    for location, message in problems:
        collection, node = outline.collections.get(path_of(location)), outline.nearest(location)
        if location[:1] == ("languages",) and location[1:] and location[-1] != "key":
            code = protocol.languages[int(location[1])].key
            links.append((reverse("translate", args=[study.slug, code]), code, message))
        elif collection:
            links.append(
                (f"{reverse('design', args=[study.slug])}#{collection.path}", collection.title, message)
            )
        else:
            inside = location[len(node.location) :]
            is_row = any((name,) == inside[:1] for name, *_ in row_fields(type(node.spec)))
            field = "#id_" + "-".join(map(str, inside[: 3 if is_row else 1])) if inside else ""
            links.append((reverse("edit-part", args=[study.slug, node.path]) + field, node.name, message))
    return links


@study_page
def design(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    protocol = study.draft_protocol()
    blocking, has_changes = publishing.problems(protocol), publishing.has_changes(study)
    check = LaunchCheck.objects.filter(study=study, revision=study.revision).first()
    return render_tab(
        request,
        study,
        "design",
        outline=Outline(protocol),
        blocking=linked(study, protocol, blocking),
        advice=[] if blocking else linked(study, protocol, publishing.advice(protocol)),
        lanes=[] if blocking else diagram.lanes(protocol),
        cells=[]
        if blocking
        else [(key, protocol.condition_title(own)) for key, own in conditions.cells(protocol).items()],
        first_step=next((placed.step.key for placed in protocol.placed_steps()), ""),
        consequences=changes.consequences(study, protocol) if has_changes and not blocking else [],
        is_checked=check is not None,
        findings=[text for level, text in check.result["verdicts"] if level != "note"] if check else [],
        can_undo=drafts.undoable(study) is not None,
        languages=[(each.key, languages.name_of(each)) for each in protocol.languages],
        takes_lists=any(spec.takes_uploads for spec in protocol.recommenders),
        has_changes=has_changes,
        versions=study.versions.defer("text").select_related("catalogue", "published_by").reverse(),
    )

"""The Design tab."""

from django.http import HttpRequest, HttpResponse

from core.models import User
from studies.designer import diagram, readiness
from studies.designer.outline import Outline
from studies.models import LaunchCheck, Study
from studies.protocol import conditions
from studies.runtime import languages
from studies.versioning import drafts
from studies.workspace import render_tab, study_page


@study_page
def design(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    protocol = study.draft_protocol()
    publishing_state = readiness.context(study, protocol)
    cells = {} if publishing_state["blocking"] else conditions.cells(protocol)
    check = LaunchCheck.objects.filter(study=study, revision=study.revision).first()
    return render_tab(
        request,
        study,
        "design",
        outline=Outline(protocol),
        **publishing_state,
        lanes=[] if publishing_state["blocking"] else diagram.lanes(protocol),
        cells=[(key, protocol.condition_title(levels)) for key, levels in cells.items()],
        first_step=next((placed.step.key for placed in protocol.placed_steps()), ""),
        is_checked=check is not None,
        findings=[text for level, text in check.result["verdicts"] if level != "note"] if check else [],
        can_undo=drafts.undo_target(study) is not None,
        languages=[(each.key, languages.name_of(each)) for each in protocol.languages],
        takes_lists=bool(protocol.lists) or any(spec.takes_uploads for spec in protocol.recommenders),
        versions=study.versions.defer("text").select_related("catalogue", "published_by").reverse(),
    )

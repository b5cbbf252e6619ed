"""The Testers tab: who took part, their flags, and what a researcher decides about them."""

from collections import Counter
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from core import clock
from core.models import User
from studies import versions
from studies.entry.keys import KnownTester
from studies.models import Contact, Exclusion, Mode, Participant, State, Study
from studies.monitoring import timeline
from studies.protocol.fieldwork.safeguards import FLAG_TITLES
from studies.quality import exclusions, verdicts
from studies.rights import erasure
from studies.workspace import (
    chosen_mode,
    is_owner,
    needs_version,
    owners_page,
    render_tab,
    search_text,
    showing_errors_in,
    study_page,
)


class _DecisionForm(forms.Form):
    decision = forms.ChoiceField(
        choices=[
            (Exclusion.Decision.EXCLUDE, "Exclude from the results"),
            (Exclusion.Decision.INCLUDE, "Include, whatever the rules say"),
            (Exclusion.Decision.RULES, "Leave it to the study's rules"),
        ],
        widget=forms.RadioSelect,
    )
    reason = forms.CharField(
        max_length=500, help_text="It goes into the export and the report, so name nobody."
    )
    release = forms.BooleanField(required=False, label="If excluded, give their place to a new tester")


def _describe(person: Participant, verdict: verdicts.Verdict) -> dict[str, Any]:
    return {
        "person": person,
        "state": State(person.state_now).label,  # type: ignore[attr-defined]
        "condition": versions.condition_of(person),
        "verdict": verdict,
        "flag_titles": [FLAG_TITLES[kind] for kind in verdict.kinds],
    }


@study_page
@needs_version
def testers(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    mode, show = chosen_mode(request.GET.get("mode")), request.GET.get("show", "")
    verdict_of, people = verdicts.assess(study, mode), study.participants.filter(mode=mode).as_of(clock.now())
    if wanted := search_text(request):
        named = Q(contact__identity__iexact=wanted) | Q(contact__email__iexact=wanted)
        people = people.filter(Q(public_id=wanted) | (named if is_owner(user, study) else Q()))
    matching = people.filter(Q(state_now=show)) if show in State.values else people
    ids = list(matching.order_by("-pk").values_list("pk", flat=True))
    if show == "flagged":
        ids = [pk for pk in ids if verdict_of[pk].flags]
    elif show == "excluded":
        ids = [pk for pk in ids if verdict_of[pk].excluded_by]
    page = Paginator(ids, 100).get_page(request.GET.get("page"))
    on_page = people.filter(pk__in=list(page)).defer("plan").order_by("-pk")
    holding = exclusions.holding_places(study, mode).values_list("pk", flat=True)
    flagged = Counter(kind for verdict in verdict_of.values() for kind in verdict.kinds)
    return render_tab(
        request,
        study,
        "testers",
        mode=mode,
        modes=Mode.choices,
        show=show,
        filters=[("", "Everybody"), ("flagged", "Flagged"), ("excluded", "Excluded"), *State.choices],
        wanted=wanted,
        page=page,
        rows=[_describe(person, verdict_of[person.pk]) for person in on_page],
        flagged=[(title, flagged[kind]) for kind, title in FLAG_TITLES.items() if flagged[kind]],
        releasable=sum(bool(verdict_of[pk].excluded_by) for pk in holding),
    )


@study_page
@needs_version
def tester(request: HttpRequest, user: User, study: Study, public_id: str) -> HttpResponse:
    person = get_object_or_404(study.participants.as_of(clock.now()), public_id=public_id)
    form = _DecisionForm(request.POST or None, initial={"release": person.is_released})
    by_owner = is_owner(user, study)
    if form.is_valid():
        data = form.cleaned_data
        if not by_owner and (data["release"] or person.is_released):
            raise PermissionDenied("Only the study's owners can give a place away or take it back.")
        with showing_errors_in(form):
            exclusions.decide(person, data["decision"], data["reason"], user, data["release"])
            messages.success(request, "The decision is saved. Reports made from now on follow it.")
            return redirect("tester", study.slug, public_id)
    if not by_owner:
        del form.fields["release"]
    verdict = verdicts.assess(study, person.mode)[person.pk]
    return render_tab(
        request,
        study,
        "testers",
        "tester",
        **_describe(person, verdict),
        form=form,
        flags=[(FLAG_TITLES[flag.kind], flag) for flag in verdict.flags],
        decisions=person.exclusions.select_related("by"),
        contact=Contact.objects.filter(participant=person).first() if by_owner else None,
        known=KnownTester(person, study.slug) if by_owner and person.mode != Mode.SIMULATED else None,
        can_withdraw=erasure.can_withdraw(person),
        pages=list(timeline.pages(person)),
        transitions=person.transitions.order_by("pk"),
    )


@owners_page
@require_POST
def remove_tester(request: HttpRequest, user: User, study: Study, public_id: str) -> HttpResponse:
    person, action = get_object_or_404(study.participants, public_id=public_id), request.POST.get("action")
    if action == "withdraw":
        erasure.withdraw(person, "by a researcher")
        messages.success(request, "The tester is withdrawn.")
        return redirect("tester", study.slug, public_id)
    if action != "erase":
        raise Http404
    erasure.erase(person)
    messages.success(
        request, "The tester's data is erased, with the stored reports and exports that could hold it."
    )
    return redirect(f"{reverse('testers', args=[study.slug])}?mode={person.mode}")


@owners_page
@require_POST
@needs_version
def release_places(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    mode = chosen_mode(request.POST.get("mode"))
    messages.success(request, f"{exclusions.release_all(study, mode, user)} place(s) are open again.")
    return redirect(f"{reverse('testers', args=[study.slug])}?mode={mode}")

"""The page on which owners make, send and withdraw invitations."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from core.files.downloads import csv_attachment
from core.mail import smtp
from core.models import User
from core.tables.uploads import TableForm
from core.web.addresses import site_address
from studies.deliveries import emails
from studies.models import Study
from studies.protocol.fieldwork.sources import EmailSource
from studies.recruitment import contacts, invitations
from studies.recruitment.forms import LinksForm, SendForm
from studies.workspace import needs_version, owners_page, render_tab, search_text, showing_errors_in


def _make_links(request: HttpRequest, study: Study, form: Any) -> str:
    return f"{len(invitations.make_links(study, form.cleaned_data['count']))} link(s) are ready to hand out."


def _add_list(request: HttpRequest, study: Study, form: Any) -> str:
    added = invitations.add_list(study, form.upload())
    for note in added.notes:
        messages.warning(request, note)
    return f"{added.count} address(es) were added. Nothing is sent until you press Send."


def _send(request: HttpRequest, study: Study, form: Any) -> str:
    return f"{invitations.send(study, form.cleaned_data['count'])} invitation(s) are on their way."


_ACTIONS = {"make": (LinksForm, _make_links), "add": (TableForm, _add_list), "send": (SendForm, _send)}


@owners_page
@needs_version
def manage(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    if token := request.POST.get("revoke"):
        count = invitations.revoke(study.invitations.filter(token=token))
        message = "The invitation is withdrawn." if count else "It was used or withdrawn already."
        messages.success(request, message)
        return redirect("invitations", study.slug)
    unsent = invitations.unsent(study)
    forms = {name: form_class(prefix=name) for name, (form_class, _) in _ACTIONS.items()}
    forms["send"].initial["count"] = unsent_count = unsent.count()
    if request.method == "POST":
        if (action := request.POST.get("action", "")) not in _ACTIONS:
            raise Http404
        form_class, handler = _ACTIONS[action]
        forms[action] = form = form_class(request.POST, request.FILES, prefix=action)
        with showing_errors_in(form):
            if form.is_valid():
                messages.success(request, handler(request, study, form))
                return redirect("invitations", study.slug)
    source, first = study.published().protocol.recruitment.source, unsent.first()
    by_email, wanted = isinstance(source, EmailSource), search_text(request)
    shown = study.invitations.filter(Q(email__icontains=wanted) | Q(name__icontains=wanted) | Q(token=wanted))
    page = Paginator(shown.select_related("delivery"), 50).get_page(request.GET.get("page"))
    site = site_address(request)
    rows = [(row, emails.invitation_link(study, row.token, site), contacts.status_of(row)) for row in page]
    return render_tab(
        request,
        study,
        "recruit",
        "invitations",
        forms=forms,
        source=source,
        by_email=by_email,
        unsent_count=unsent_count,
        preview=by_email and first and (first.email, *emails.invitation_text(study, first)),
        goes_to_files=smtp.goes_to_files(),
        is_local=not settings.PUBLIC_URL,
        page=page,
        wanted=wanted,
        rows=rows,
    )


@owners_page
def download(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    return csv_attachment(f"{study.slug}-invitations.csv", *contacts.of_invitations(study, request))

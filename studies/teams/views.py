"""The Team tab, its invitations and the audit log."""

import secrets
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import auth, messages
from django.contrib.auth.forms import UserCreationForm
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from core import clock
from core.admin_pages.admin_site import render_page
from core.errors import InputError
from core.mail import smtp
from core.models import User, secret_digest
from core.web.addresses import site_address
from core.web.outbound import OutboundError
from studies import audit
from studies.models import Study, TeamInvitation
from studies.teams import members
from studies.workspace import Role, is_owner, owners_page, render_tab, study_page, team_page

_INVITATION_LASTS = timedelta(days=14)


class _MemberForm(forms.Form):
    username = forms.CharField(
        label="Username or e-mail address",
        max_length=254,
        help_text="An address gets an invitation, with which they can make an account.",
    )
    role = forms.ChoiceField(choices=Role.choices, initial=Role.EDITOR)

    def clean_username(self) -> User | str:
        text = self.cleaned_data["username"]
        if user := User.objects.filter(username=text).first():
            return user
        invalid = "This is neither an account nor an e-mail address."
        return forms.EmailField(error_messages={"invalid": invalid}).clean(text)


@team_page
def team(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    return _team_page(request, study, _MemberForm())


def _team_page(request: HttpRequest, study: Study, form: _MemberForm, **context: Any) -> HttpResponse:
    listed = study.memberships.select_related("user").order_by("user__username")
    waiting = study.team_invitations.filter(expires_at__gt=clock.now())
    return render_tab(
        request, study, "team", members=listed, invitations=waiting, roles=Role.choices, form=form, **context
    )


@owners_page
@require_POST
def change_member(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    if "revoke" in request.POST:
        if study.team_invitations.filter(email=request.POST["revoke"].replace("\x00", "")).delete()[0]:
            audit.record(study.pk, audit.Action.TEAM, "revoked an invitation")
        return redirect("team", study.slug)
    form = _MemberForm(request.POST)
    if not form.is_valid():
        return _team_page(request, study, form)
    member = form.cleaned_data["username"]
    if isinstance(member, str):
        return _invite(request, user, study, member, form.cleaned_data["role"])
    role = None if "remove" in request.POST else form.cleaned_data["role"]
    try:
        members.set_role(study, member, role)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("team", study.slug)
    return redirect("studies") if member == user and not role else redirect("team", study.slug)


def _invite(request: HttpRequest, user: User, study: Study, email: str, role: str) -> HttpResponse:
    secret = secrets.token_urlsafe(24)
    study.team_invitations.filter(email__iexact=email).delete()
    digest, expires_at = secret_digest(secret), clock.now() + _INVITATION_LASTS
    study.team_invitations.create(email=email, role=role, digest=digest, by=user, expires_at=expires_at)
    audit.record(study.pk, audit.Action.TEAM, f"invited {email} as {role}")
    link = site_address(request) + reverse("join-team", args=[secret])
    body = (
        f"{user.username} invites you to the team of “{study.title}”, as {role}.\n\n{link}\n\n"
        f"The link works once, for {_INVITATION_LASTS.days} days.\n"
    )
    try:
        smtp.send(secrets.token_hex(16), email, f"Join the team of {study.title}", body, {})
        unsent = "No mail server is set" if smtp.goes_to_files() else ""
    except (OutboundError, smtp.UnconfirmedError) as error:
        unsent = f"The invitation may not have gone, because {error}"
    if unsent:
        return _team_page(request, study, _MemberForm(), unsent=unsent, link=link)
    messages.success(request, f"An invitation went to {email}.")
    return redirect("team", study.slug)


class _AccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ("username",)


@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Accept an invitation to a team. Only a POST changes anything, since mail scanners open links."""
    usable = TeamInvitation.objects.filter(digest=secret_digest(secret), expires_at__gt=clock.now())
    invitation = usable.select_related("study", "by").first()
    if invitation is None or not (invitation.by.is_active and is_owner(invitation.by, invitation.study)):
        return render_page(request, "join", "This invitation no longer works", 404)
    study = invitation.study
    user = request.user if isinstance(request.user, User) else None
    form = None if user else _AccountForm(request.POST if request.method == "POST" else None)
    if request.method != "POST" or (form and not form.is_valid()):
        return render_page(request, "join", f"Join {study.title}", invitation=invitation, form=form)
    with transaction.atomic():
        if not usable.delete()[0]:
            return redirect(request.path)
        if form:
            form.instance.email, form.instance.is_staff = invitation.email, True
        member = user or form.save()  # type: ignore[union-attr]
        # An owner who opens the link to check it must not lose their role by it.
        membership, _ = study.memberships.get_or_create(user=member, defaults={"role": invitation.role})
        audit.record(study.pk, audit.Action.TEAM, f"joined as {membership.role}", who=member.username)
    auth.login(request, member)
    return redirect("team", study.slug)


@study_page
def audit_log(request: HttpRequest, user: User, study: Study) -> HttpResponse:
    page = Paginator(study.audit.select_related("participant"), 100).get_page(request.GET.get("page"))
    return render_tab(request, study, "team", "audit", page=page)

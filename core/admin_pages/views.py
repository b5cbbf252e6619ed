"""The admin pages of jobs and API tokens."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from core.admin_pages.admin_site import admin_page, render_page
from core.models import ApiToken, Job, User


@admin_page
def job_page(request: HttpRequest, user: User, job_id: UUID) -> HttpResponse:
    """Show a job's progress, or go to its result once it is done."""
    job = get_object_or_404(Job, pk=job_id, created_by=user)
    if job.status == Job.Status.DONE:
        messages.success(request, job.message)
        return redirect(job.next_url)
    return render_page(request, "job", job.title, job=job)


@admin_page
def job_progress(request: HttpRequest, user: User, job_id: UUID) -> HttpResponse:
    return progress_bar(request, get_object_or_404(Job, pk=job_id, created_by=user))


def progress_bar(request: HttpRequest, job: Job) -> HttpResponse:
    """Return the fragment that admin.js polls for, or no content once the job has ended."""
    if job.is_finished:
        return HttpResponse(status=204)
    return render(request, "admin/progress.html", {"job": job})


class _TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="What is it for?")


@admin_page
def tokens(request: HttpRequest, user: User) -> HttpResponse:
    form, secret = _TokenForm(request.POST or None), None
    if form.is_valid():
        form, secret = _TokenForm(), ApiToken.issue(user, form.cleaned_data["name"])
    return render_page(
        request, "tokens", "API tokens", form=form, secret=secret, tokens=user.api_tokens.order_by("pk")
    )


@admin_page
@require_POST
def revoke_token(request: HttpRequest, user: User, token_id: int) -> HttpResponse:
    get_object_or_404(user.api_tokens, pk=token_id).delete()
    messages.success(request, "The token no longer works.")
    return redirect("tokens")

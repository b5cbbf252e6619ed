"""Experiments in the admin."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from core.admin_pages.admin_site import admin_page, render_page
from core.errors import InputError
from core.models import User
from core.web.addresses import site_address
from core.web.forms import checked, refuse
from experiments import forgetting, lifecycle
from experiments.design import title_of
from experiments.forms import DesignForm, ForgetForm, KeyForm, MemberForm, TrafficForm
from experiments.models import Event, Experiment, Role, SiteKey

View = Callable[..., HttpResponseBase]

_NEW_KEY = "new site key"
_WORSENS = {1: "fall", -1: "rise", 0: "rise or fall"}


def page_for(lowest: str) -> Callable[[View], View]:
    """Decorate a view that needs this role, and takes the experiment. An InputError becomes a message."""

    def decorate(view: View) -> View:
        @wraps(view)
        def with_experiment(request: HttpRequest, user: User, slug: str, **kwargs: Any) -> HttpResponseBase:
            experiment = get_object_or_404(Experiment.objects.open_to(user), slug=slug)
            if not Experiment.objects.open_to(user, lowest).filter(pk=experiment.pk).exists():
                raise PermissionDenied
            try:
                return view(request, user, experiment, **kwargs)
            except InputError as error:
                messages.error(request, str(error))
                return redirect("experiment", slug)

        return admin_page(with_experiment)

    return decorate


@admin_page
def experiments(request: HttpRequest, user: User) -> HttpResponse:
    return render_page(
        request, "experiments/list", "Online experiments", experiments=Experiment.objects.open_to(user)
    )


def _design_page(request: HttpRequest, user: User, experiment: Experiment | None) -> HttpResponse:
    form = DesignForm(request.POST or None, experiment)
    if form.is_valid():
        try:
            if experiment is None:
                created = lifecycle.create(form.cleaned_data["slug"], form.changes(), user)
                return redirect("experiment", created.slug)
            revision = request.POST.get("revision", "")
            lifecycle.change(experiment, form.changes(), user, int(revision) if revision.isdecimal() else 0)
            return redirect("experiment", experiment.slug)
        except InputError as error:
            refuse(form, error)
    title = f"Design of {experiment.slug}" if experiment else "New experiment"
    return render_page(
        request, "experiments/design", title, 422 if form.is_bound else 200, form=form, experiment=experiment
    )


@admin_page
def new(request: HttpRequest, user: User) -> HttpResponse:
    return _design_page(request, user, None)


@page_for(Role.EDITOR)
def edit(request: HttpRequest, user: User, experiment: Experiment) -> HttpResponse:
    return _design_page(request, user, experiment)


@page_for(Role.ANALYST)
def overview(request: HttpRequest, user: User, experiment: Experiment) -> HttpResponse:
    design, counts = experiment.design, dict(experiment.events.values_list("kind").annotate(count=Count("*")))
    total_weight = sum(arm.weight for arm in design.arms)
    context = {
        "experiment": experiment,
        "design": design,
        "secret": request.session.pop(_NEW_KEY, None),
        "role": experiment.role_of(user),
        "roles": Role.choices,
        "arms": [(arm, 100 * arm.weight / total_weight) for arm in design.arms],
        "primary": title_of(design.primary),
        "guardrails": [
            (title_of(guardrail.metric), _WORSENS[design.direction(guardrail.metric)], guardrail)
            for guardrail in design.guardrails
        ],
        "lower_is_better": [title_of(metric) for metric, way in design.better.items() if way == "lower"],
        "obstacle": lifecycle.obstacle(experiment),
        "counts": [(kind.label, counts.get(kind, 0)) for kind in Event.Kind],
        "has_address": design.notify
        or experiment.members.filter(role=Role.OWNER).exclude(user__email="").exists(),
        "address": f"{site_address(request)}/api/v1/experiments/{experiment.slug}/",
    }
    return render_page(request, "experiments/one", design.title, 200, **context)


@page_for(Role.OWNER)
@require_POST
def change(request: HttpRequest, user: User, experiment: Experiment) -> HttpResponse:
    data = request.POST
    match data.get("action"):
        case "start":
            job = lifecycle.request_start(experiment, checked(TrafficForm(data))["traffic"], user)
            return redirect("job", job.pk)
        case "ramp":
            lifecycle.ramp(experiment, checked(TrafficForm(data))["traffic"], user)
        case "stop":
            lifecycle.stop(experiment, user)
        case "key":
            # Shown after a redirect, so that reloading the page makes no second key.
            request.session[_NEW_KEY] = SiteKey.issue(experiment, checked(KeyForm(data))["name"], user)[1]
        case "revoke":
            for key in experiment.keys.all():
                if str(key.pk) == data.get("key"):
                    key.revoke(user)
        case "member":
            member = checked(MemberForm(data))
            lifecycle.set_role(experiment, member["username"], member["role"] or None, user)
        case "forget":
            deleted = forgetting.forget(experiment, checked(ForgetForm(data))["user"])
            messages.success(
                request, f"The user is forgotten, and {deleted:,} row(s) of theirs were deleted."
            )
        case "delete":
            lifecycle.delete(experiment)
    is_open = Experiment.objects.open_to(user).filter(slug=experiment.slug).exists()
    return redirect("experiment", experiment.slug) if is_open else redirect("experiments")

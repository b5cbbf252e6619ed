"""Every change to an experiment, for the admin, the API and commands alike."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import IntegrityError, transaction
from django.urls import reverse

from catalogues import fitting
from catalogues.storage import catalogue_named
from core import clock
from core.background import jobs
from core.errors import ConflictError, InputError
from core.files import stored_files
from core.models import Job, User
from core.schema.problems import DocumentError, validated_without_problems
from core.schema.specs import KEY_PATTERN, Problem, suggestion
from experiments.design import METRICS, Design, is_standard
from experiments.hashing import Hasher
from experiments.models import Experiment, Role, milliseconds

Status = Experiment.Status

# The rest would move users between arms, or let the results choose their own analysis.
OPEN_AFTER_START = ("title", "guardrails", "better", "notify")


def _refusal(message: str, *location: str | int) -> DocumentError:
    return DocumentError([Problem(location, message)])


def _checked(document: Any, log: dict[str, Any] | None) -> Design:
    """Return the document as a design, or refuse it if it does not fit its log or its catalogue."""
    design, columns = validated_without_problems(Design, document), log["columns"] if log else []

    def check_metric(name: str, *location: str | int) -> None:
        if not (name in columns if columns else is_standard(name)):
            known = columns or [*METRICS, "retention_7"]
            raise _refusal(f"there is no metric called {name!r}; {suggestion(name, known)}", *location)

    if design.primary:
        check_metric(design.primary, "primary")
    for index, guardrail in enumerate(design.guardrails):
        check_metric(guardrail.metric, "guardrails", index)
    for name in design.better:
        check_metric(name, "better")
    if log and sorted(arm.key for arm in design.arms) != sorted(log["arms"]):
        raise _refusal(f"the log has the arms {', '.join(log['arms'])}", "arms")
    if design.recommenders:
        if not design.catalogue:
            raise _refusal("recommenders need a catalogue", "catalogue")
        fitting.check(catalogue_named(design.catalogue), design.recommenders)
    return design


def check_slug(slug: str) -> None:
    if not re.fullmatch(KEY_PATTERN, slug):
        raise _refusal("use up to 64 letters, digits, - and _", "slug")
    if Experiment.objects.filter(slug=slug).exists():
        raise ConflictError(f"Another experiment is already called {slug!r}.")


def create(slug: str, document: Any, owner: User | None, **more: Any) -> Experiment:
    check_slug(slug)
    design = _checked(document, more.get("log"))
    try:
        with transaction.atomic():
            experiment = Experiment.objects.create(slug=slug, document=design.model_dump(), **more)
            if owner:
                experiment.members.create(user=owner, role=Role.OWNER)
    except IntegrityError as error:
        raise ConflictError(f"Another experiment is already called {slug!r}.") from error
    return experiment


@contextmanager
def locked(experiment: Experiment) -> Iterator[None]:
    """Lock the experiment's row and read it afresh. Save it afterwards."""
    with transaction.atomic():
        if not Experiment.objects.select_for_update(no_key=True).filter(pk=experiment.pk).values_list("pk"):
            raise ConflictError("The experiment has been deleted.")
        experiment.refresh_from_db()
        yield
        experiment.save()


def change(experiment: Experiment, changes: dict[str, Any], user: User, revision: int | None = None) -> None:
    with locked(experiment):
        if revision not in (None, experiment.revision):
            raise ConflictError("The design was changed elsewhere after you opened it, so nothing was saved.")
        before = experiment.design.model_dump()
        after = _checked(experiment.document | changes, experiment.log).model_dump()
        changed = [name for name in after if after[name] != before[name]]
        if experiment.started_at and (fixed := [name for name in changed if name not in OPEN_AFTER_START]):
            raise ConflictError(
                f"After the start, these cannot change: {', '.join(fixed)}. Make a new experiment."
            )
        can_stop = {"guardrails", "better"}.intersection(changed)
        if experiment.started_at and can_stop and experiment.role_of(user) != Role.OWNER:
            raise ConflictError(
                "After the start, only an owner can change the guardrails or which way is better, "
                "since they can stop it."
            )
        if changed:
            earlier = experiment.design
            experiment.document, experiment.revision = after, experiment.revision + 1
            words = ("which way is better" if name == "better" else name for name in changed)
            experiment.record(f"Changed {', '.join(words)}", user)
            _withdraw_alerts(experiment, earlier, user)


def _withdraw_alerts(experiment: Experiment, earlier: Design, user: User) -> None:
    """Withdraw the alerts of metrics whose direction has changed, or they would silence the next one."""
    design = experiment.design
    for alert in experiment.alerts.all():
        if design.direction(alert.metric) != earlier.direction(alert.metric):
            experiment.record(f"Withdrew the alert: {alert.message}", user)
            alert.delete()


def obstacle(experiment: Experiment) -> str | None:
    """Return why the experiment cannot start, or None if it can."""
    if experiment.status != Status.DRAFT:
        return "Only a draft can start."
    if len(experiment.design.arms) < 2:
        return "An experiment needs two arms or more."
    return None if experiment.design.primary else "Choose the primary metric before the start."


def _check_traffic(percent: float) -> None:
    if not 0 < percent <= 100:
        raise InputError("The traffic share is a per cent above 0, up to 100.")


def request_start(experiment: Experiment, traffic: float, user: User) -> Job:
    """Queue the start as a job, because the recommenders have to be fitted."""
    _check_traffic(traffic)
    if reason := obstacle(experiment):
        raise ConflictError(reason)
    title, page = f"Starting {experiment.slug}", reverse("experiment", args=[experiment.slug])
    arguments = {"experiment_id": experiment.pk, "revision": experiment.revision, "traffic": traffic}
    job = jobs.create("start_experiment", title, user, page, **arguments, user_id=user.pk)
    jobs.send(job.pk)
    return job


def start_job(
    progress: jobs.Progress, experiment_id: int, revision: int, traffic: float, user_id: int
) -> str:
    if (experiment := Experiment.objects.filter(pk=experiment_id).first()) is None:
        raise InputError("The experiment has been deleted.")
    design, fitted = _checked(experiment.document, None), {}
    catalogue = catalogue_named(design.catalogue) if design.recommenders else None
    for done, spec in enumerate(design.recommenders):
        progress(done / len(design.recommenders), f"Fitting {spec.key}")
        if catalogue and (model := fitting.fit(catalogue, spec)):
            fitted[spec.key] = model.pk
    with locked(experiment):
        if experiment.status == Status.DRAFT:
            if experiment.revision != revision:
                raise ConflictError("The design changed before it could start. Check it and start again.")
            experiment.status, experiment.started_at = Status.RUNNING, (now := clock.now())
            experiment.catalogue, experiment.fitted = catalogue, fitted
            experiment.schedule = [[milliseconds(now), traffic]]
            experiment.key_check = Hasher(experiment).check
            user = User.objects.filter(pk=user_id).first()
            experiment.record(f"Started with {traffic:g}% of traffic", user)
    return "The experiment has started."


def ramp(experiment: Experiment, traffic: float, user: User) -> None:
    """Raise the share of traffic that is let into the experiment."""
    _check_traffic(traffic)
    with locked(experiment):
        if experiment.status != Status.RUNNING:
            raise ConflictError("The experiment is not running.")
        if traffic < experiment.traffic:
            raise ConflictError(
                f"The share is {experiment.traffic:g}% and can only grow, since lowering it would take "
                "users out of their arms. To send everyone to the control, stop the experiment."
            )
        if traffic > experiment.traffic:
            experiment.schedule.append([milliseconds(clock.now()), traffic])
            experiment.record(f"Raised traffic to {traffic:g}%", user)


def stop(experiment: Experiment, user: User | None, reason: str = "") -> None:
    """Stop the experiment: everyone gets the control arm, and later events do not count."""
    with locked(experiment):
        if not experiment.started_at:
            raise ConflictError("The experiment has not started.")
        if experiment.status == Status.RUNNING:
            experiment.status = Status.STOPPED
            experiment.stopped_at = clock.now()
            experiment.stop_reason = reason
            experiment.record(f"Stopped. {reason}".strip(), user)


def set_role(experiment: Experiment, member: User, role: str | None, user: User) -> None:
    with locked(experiment):
        owner_ids = [owner.user_id for owner in experiment.members.filter(role=Role.OWNER)]
        if role != Role.OWNER and owner_ids == [member.pk]:
            raise ConflictError("An experiment needs an owner. Make somebody else one first.")
        if role:
            experiment.members.update_or_create(user=member, defaults={"role": role})
        else:
            experiment.members.filter(user=member).delete()
        experiment.record(f"Team: {member.username}, {role or 'removed'}", user)


def folder(salt: str) -> str:
    """Return the folder of an experiment's files. Unlike its id and slug, its salt is never used again."""
    return f"experiments/{salt}"


def delete(experiment: Experiment) -> None:
    with transaction.atomic():
        if not Experiment.objects.filter(pk=experiment.pk).exclude(status=Status.RUNNING).delete()[0]:
            raise ConflictError("Stop the experiment first.")
        stored_files.discard(f"{folder(experiment.salt)}/")
    stored_files.sweep()

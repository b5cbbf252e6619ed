"""Looking at running experiments' guardrails by the clock, and acting on a broken one."""

import logging
from datetime import timedelta
from typing import TYPE_CHECKING

from celery import shared_task
from django.db import transaction
from django.db.models import Q
from django.urls import reverse

from core import clock
from core.mail import smtp
from core.models import secret_digest
from core.web.addresses import site_address
from core.web.outbound import OutboundError
from experiments import lifecycle
from experiments.models import Alert, Experiment, Role

if TYPE_CHECKING:
    from analysis.online.inference import SampleRatio
    from analysis.online.results import GuardrailState

logger = logging.getLogger(__name__)

_GROSS_MISMATCH = 1e-6  # low enough for a look every few minutes
_EVERY, _MOST_TRIES, _RETRY = timedelta(minutes=5), 8, timedelta(minutes=1)


def run_due() -> None:
    due = Experiment.objects.filter(
        Q(checked_at=None) | Q(checked_at__lte=clock.now() - _EVERY), status=Experiment.Status.RUNNING
    )
    for experiment in due:
        if experiment.document["guardrails"] and due.filter(pk=experiment.pk).update(checked_at=clock.now()):
            from analysis.online import inference, results  # statsmodels, which the web process must not load

            try:
                users, design = results.users_of(experiment), experiment.design
                split = inference.sample_ratio(users.arms, [arm.weight for arm in design.arms])
                act(experiment, results.guardrails(users, design), split)
            except Exception:  # one experiment must not keep the others from being watched
                logger.exception("The guardrails of %s could not be checked.", experiment.slug)
    for alert in Alert.objects.filter(mail_due_at__lte=clock.now()).select_related("experiment"):
        _send_mail(alert)


def act(experiment: Experiment, guardrails: list["GuardrailState"], split: "SampleRatio") -> None:
    """Alert once for each broken guardrail and arm, and stop the experiment if the guardrail says so.

    A split far off its plan alerts too, because a dead arm breaks no guardrail.
    """
    from analysis.online import wording

    if experiment.status != Experiment.Status.RUNNING:
        return
    for guardrail in (each for each in guardrails if each.state == "broken"):
        with transaction.atomic():
            message = wording.broken(experiment.design, guardrail)
            if guardrail.stops:
                lifecycle.stop(experiment, None, message)
            _alert(experiment, guardrail.metric, guardrail.arm, message)
    if split.p is not None and split.p < _GROSS_MISMATCH:
        _alert(
            experiment,
            "sample_ratio",
            "",
            f"The split is far from its plan: {', '.join(map(str, split.users))} users.",
        )


def _alert(experiment: Experiment, metric: str, arm: str, message: str) -> None:
    owners = experiment.members.filter(role=Role.OWNER, user__is_active=True).values_list(
        "user__email", flat=True
    )
    addresses, now = sorted({*owners, *experiment.design.notify} - {""}), clock.now()
    mail_state = {"mail_due_at": now} if addresses else {"note": "No owner has an e-mail address."}
    experiment.alerts.get_or_create(
        metric=metric, arm=arm, defaults={"message": message, "at": now, "unsent": addresses, **mail_state}
    )


def _send_mail(alert: Alert) -> None:
    row, experiment, tries = Alert.objects.filter(pk=alert.pk), alert.experiment, alert.tries + 1
    # The claim lapses, so a worker that dies here only delays the message.
    if not row.filter(tries=alert.tries).update(tries=tries, mail_due_at=clock.now() + _RETRY * 2**tries):
        return
    state = (
        "Everyone now gets the control arm." if experiment.stopped_at else "The experiment is still running."
    )
    body = f"{alert.message} {state}\n\n{site_address()}{reverse('experiment', args=[experiment.slug])}\n"
    unsent, paused_until = [], None
    note = (
        "The e-mail was written to a file, because no mail server is set."
        if smtp.goes_to_files()
        else "The e-mail was sent."
    )
    for address in alert.unsent:
        try:
            name = secret_digest(f"{experiment.salt} {alert.pk} {address}")[:32]
            smtp.send(name, address, f"Alert: {experiment.design.title}", body, {})
        except smtp.PausedError as error:
            note, paused_until = f"An e-mail waits, because {error}.", error.until
            unsent.append(address)
        except (OutboundError, smtp.UnconfirmedError) as error:  # better told twice than not at all
            note = f"An e-mail was not sent: {error}."
            if getattr(error, "may_pass", True):
                unsent.append(address)
    if paused_until:
        row.update(unsent=unsent, note=note, tries=alert.tries, mail_due_at=paused_until)
    elif unsent and tries < _MOST_TRIES:
        row.update(unsent=unsent, note=note)
    else:
        row.update(unsent=unsent, note=note, mail_due_at=None)


_task = shared_task(name="studyplatform.watch_experiments")(run_due)

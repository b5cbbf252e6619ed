"""Making a report when a study fills, and mailing those who subscribed to it."""

from datetime import timedelta

from celery import shared_task
from django.db import transaction
from django.db.models import F
from django.urls import reverse

from analysis import outputs
from analysis.models import Output, Subscription
from core import clock
from core.mail import smtp
from core.web.addresses import site_address
from core.web.outbound import OutboundError
from studies.models import Mode, State, Study

_FORMATS = ("html", "pdf", "docx")
_MOST_TRIES, _RETRY = 8, timedelta(minutes=2)


def run_due() -> None:
    """Start the reports of studies that have filled, and send the messages that are due."""
    published = Subscription.objects.filter(study__version__isnull=False)
    for subscription in published.select_related("study__version", "user", "output__job"):
        user, output = subscription.user, subscription.output
        if not (user.is_active and Study.objects.readable_by(user).filter(pk=subscription.study_id).exists()):
            subscription.delete()
        elif subscription.mail_due_at is None:
            _report_if_full(subscription)
        elif output and output.job.is_finished and subscription.mail_due_at <= clock.now():
            _send_mail(subscription, output)


def _report_if_full(subscription: Subscription) -> None:
    """Request one report for each target, so that a study that is enlarged gets another."""
    study = subscription.study
    target = study.published().protocol.recruitment.target
    done = study.participants.filter(mode=Mode.LIVE, state=State.COMPLETED, is_released=False)
    if target == subscription.target or done.count() < target:
        return
    with transaction.atomic():
        row = Subscription.objects.filter(pk=subscription.pk)
        if row.filter(target=subscription.target).update(
            target=target, mail_due_at=clock.now(), tries=0, note=""
        ):
            waiting = study.subscriptions.filter(target=target, mail_due_at__isnull=False)
            if other := waiting.exclude(pk=subscription.pk).first():
                row.update(output=other.output)
            else:
                row.update(output=outputs.request(study, Output.Kind.REPORT, Mode.LIVE, None, _FORMATS))


def _send_mail(subscription: Subscription, output: Output) -> None:
    row, study = Subscription.objects.filter(pk=subscription.pk), subscription.study
    # The claim lapses, so a worker that dies here only delays the message.
    if not row.filter(tries=subscription.tries).update(
        tries=subscription.tries + 1, mail_due_at=clock.now() + _RETRY * 2**subscription.tries
    ):
        return
    result = (
        f"Its report could not be made: {output.job.error}" if output.job.error else "Its report is ready."
    )
    page = f"{site_address()}{reverse('reports', args=[study.slug])}"
    news = f"The study “{study.title}” has reached its target of {subscription.target} testers."
    body = f"{news} {result}\n\n{page}\n"
    try:
        smtp.send(f"{output.pk.hex}-{subscription.pk}", subscription.email, f"Full: {study.title}", body, {})
    except smtp.UnconfirmedError as error:
        row.update(mail_due_at=None, note=f"The e-mail may have been sent: {error}.")
    except smtp.PausedError as error:
        row.update(
            tries=subscription.tries, mail_due_at=error.until, note=f"The e-mail waits, because {error}."
        )
    except OutboundError as error:
        is_final = not error.may_pass or subscription.tries + 1 >= _MOST_TRIES
        retry_at = None if is_final else F("mail_due_at")
        row.update(mail_due_at=retry_at, note=f"The e-mail was not sent: {error}.")
    else:
        fate = "written to a file, because no mail server is set" if smtp.goes_to_files() else "sent"
        row.update(mail_due_at=None, note=f"The study filled, and the e-mail was {fate}.")


_task = shared_task(name="studyplatform.report_full_studies")(run_due)

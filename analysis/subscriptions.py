"""Making a report when a study fills, and telling those who asked."""

from datetime import timedelta

from celery import shared_task
from django.db import transaction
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
    for wish in Subscription.objects.filter(study__version__isnull=False).select_related(
        "study__version", "user", "output__job"
    ):
        if not (
            wish.user.is_active and Study.objects.readable_by(wish.user).filter(pk=wish.study_id).exists()
        ):
            wish.delete()
        elif wish.mail_due_at is None:
            _report_if_full(wish)
        elif wish.output and wish.output.job.is_finished and wish.mail_due_at <= clock.now():
            _tell(wish, wish.output)


def _report_if_full(wish: Subscription) -> None:
    """Once for each target, so a study that is enlarged gets another."""
    study = wish.study
    target = study.published().protocol.recruitment.target
    done = study.participants.filter(mode=Mode.LIVE, state=State.COMPLETED, is_released=False)
    if target == wish.target or done.count() < target:
        return
    with transaction.atomic():
        own = Subscription.objects.filter(pk=wish.pk)
        if own.filter(target=wish.target).update(target=target, mail_due_at=clock.now(), tries=0, note=""):
            other = (
                study.subscriptions.filter(target=target, mail_due_at__isnull=False)
                .exclude(pk=wish.pk)
                .first()
            )
            own.update(
                output=other.output
                if other
                else outputs.request(study, Output.Kind.REPORT, Mode.LIVE, None, _FORMATS)
            )


def _tell(wish: Subscription, output: Output) -> None:
    own, study = Subscription.objects.filter(pk=wish.pk), wish.study
    # The claim lapses, so a worker that dies here only delays the message.
    if not own.filter(tries=wish.tries).update(
        tries=wish.tries + 1, mail_due_at=clock.now() + _RETRY * 2**wish.tries
    ):
        return
    result = (
        f"Its report could not be made: {output.job.error}" if output.job.error else "Its report is ready."
    )
    page = f"{site_address()}{reverse('reports', args=[study.slug])}"
    body = f"The study “{study.title}” has reached its target of {wish.target} testers. {result}\n\n{page}\n"
    try:
        smtp.send(f"{output.pk.hex}-{wish.pk}", wish.email, f"Full: {study.title}", body, {})
    except smtp.UnconfirmedError as error:
        own.update(mail_due_at=None, note=f"The e-mail may have been sent: {error}.")
    except smtp.PausedError as error:
        own.update(tries=wish.tries, mail_due_at=error.until, note=f"The e-mail waits, because {error}.")
    except OutboundError as error:
        is_final = not error.may_pass or wish.tries + 1 >= _MOST_TRIES
        own.update(note=f"The e-mail was not sent: {error}.", **({"mail_due_at": None} if is_final else {}))
    else:
        fate = "written to a file, because no mail server is set" if smtp.goes_to_files() else "sent"
        own.update(mail_due_at=None, note=f"The study filled, and the e-mail was {fate}.")


_task = shared_task(name="studyplatform.report_full_studies")(run_due)

"""Sending one message, and knowing whether it went."""

import smtplib
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends import smtp
from django.core.mail.backends.base import BaseEmailBackend
from django.core.mail.message import sanitize_address

from core.mail import pace, refusals
from core.mail.refusals import Subject
from core.web.outbound import OutboundError


class UnconfirmedError(Exception):
    """The server may have taken the message, so sending it again could double it."""


class PausedError(OutboundError):
    """The server takes no mail from us for now, so this does not count as one of the message's tries."""

    def __init__(self, reason: str, until: datetime) -> None:
        super().__init__(reason)
        self.until = until


class NoRoomError(Exception):
    """A message of a batch has to wait for the pace, or for the end of a pause."""


class _RefusedError(Exception):
    def __init__(self, command: str, code: int, text: bytes | str) -> None:
        text = text.decode(errors="replace") if isinstance(text, bytes) else text
        self.command, self.reply = command, " ".join(f"{code} {text}".replace("\x00", "").split()).rstrip(".")


def goes_to_files() -> bool:
    return f"{__name__}.FileBackend" == settings.EMAIL_BACKEND


def file_of(name: str) -> Path:
    return settings.DATA_DIR / "mail" / f"{name}.eml"


class FileBackend(BaseEmailBackend):
    """Stands in for a mail server. Each message has a file of its own, so that it can be erased alone."""

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        for email in email_messages:
            message = email.message()
            path = file_of(message["Message-ID"].strip("<").partition("@")[0])
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(message.as_bytes(linesep="\r\n"))
        return len(email_messages)


class SmtpBackend(smtp.EmailBackend):
    """Sends the commands one by one, because what a failure means depends on which of them it follows."""

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        try:
            self.open()
            assert self.connection is not None
            for email in email_messages:
                _hand_over(self.connection, email)
        finally:
            with suppress(OSError):  # a failed goodbye says nothing about the message
                self.close()
        return len(email_messages)


def _hand_over(server: smtplib.SMTP, email: EmailMessage) -> None:
    def expect_success(command: str, reply: tuple[int, bytes]) -> None:
        if reply[0] // 100 != 2:
            raise _RefusedError(command, *reply)

    content = email.message().as_bytes(linesep="\r\n")
    server.ehlo_or_helo_if_needed()
    expect_success("MAIL", server.mail(sanitize_address(email.from_email, "utf-8")))
    for address in email.recipients():
        expect_success("RCPT", server.rcpt(sanitize_address(address, "utf-8")))
    try:
        expect_success("DATA", server.data(content))
    except smtplib.SMTPDataError as error:
        raise _RefusedError("DATA", error.smtp_code, error.smtp_error) from None
    except OSError as error:
        raise UnconfirmedError(f"the mail server stopped answering ({error})") from None


def send(
    name: str, to: str, subject: str, body: str, headers: dict[str, str], in_batch: bool = False
) -> None:
    """Send one message. `name` makes its id, which lets a mail program drop a second copy.

    A message of a batch keeps to the pace and to any pause. Any other is tried at once, since somebody waits.
    """
    domain = settings.DEFAULT_FROM_EMAIL.rpartition("@")[2].strip("> ")
    headers = {**headers, "Message-ID": f"<{name}@{domain}>"}
    message = EmailMessage(" ".join(subject.split()), body, to=[to], headers=headers)
    if not goes_to_files() and not pace.count_message(only_if_room=in_batch):
        raise NoRoomError
    try:
        get_connection().send_messages([message])
    except _RefusedError as refusal:
        raise _after_refusal(refusal) from None
    except UnconfirmedError as error:
        pace.pause(str(error))  # or a server that has hung would leave the whole batch in doubt
        raise
    except OSError as error:
        raise _pause(f"the mail server could not be used ({error})") from None
    pace.note_accepted()


def _pause(reason: str) -> PausedError:
    reason = refusals.without_addresses(reason)  # the teams of all studies see it
    return PausedError(reason, pace.pause(reason))


def _after_refusal(refusal: _RefusedError) -> OutboundError:
    reason = f"the mail server answered {refusal.reply}"
    match refusals.subject_of(refusal.command, refusal.reply):
        case Subject.SENDER:
            return _pause(reason)
        case Subject.RECIPIENT:
            return OutboundError(reason, may_pass=refusal.reply.startswith("4"))
        case Subject.UNKNOWN:
            pace.note_unexplained_refusal(refusals.without_addresses(reason))
            return OutboundError(reason)

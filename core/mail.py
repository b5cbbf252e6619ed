"""Sending one message, and knowing whether it went."""

import smtplib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends.base import BaseEmailBackend

from core.outbound import OutboundError


class UnconfirmedError(Exception):
    """The server may have taken the message, so sending it again could double it."""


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


def send(name: str, to: str, subject: str, body: str, headers: dict[str, str]) -> None:
    """`name` makes the message's id, which lets a mail program drop a second copy."""
    domain = settings.DEFAULT_FROM_EMAIL.rpartition("@")[2].strip("> ")
    headers = {**headers, "Message-ID": f"<{name}@{domain}>"}
    connection = get_connection()
    message = EmailMessage(" ".join(subject.split()), body, to=[to], headers=headers, connection=connection)
    try:
        connection.open()
    except OSError as error:
        raise OutboundError(f"the mail server could not be used ({error})") from None
    try:
        message.send()
    except smtplib.SMTPRecipientsRefused as error:
        raise _refused(*next(iter(error.recipients.values()))) from None
    except smtplib.SMTPResponseException as error:
        raise _refused(error.smtp_code, error.smtp_error) from None
    except OSError as error:
        raise UnconfirmedError(f"the mail server stopped answering ({error})") from None
    finally:
        with suppress(OSError):  # a failed goodbye says nothing about the message
            connection.close()


def _refused(code: int, reply: bytes | str) -> OutboundError:
    text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    return OutboundError(f"the mail server answered {code} {text}", may_pass=code < 500)

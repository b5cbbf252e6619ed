"""Tells whom a mail server's refusal is about.

The first digit of a reply cannot: Gmail and Microsoft 365 report a daily limit with a permanent code, and
Postfix and Exim refuse a sender only once they are given a recipient.
"""

import re
from enum import Enum, auto


class Subject(Enum):
    RECIPIENT = auto()
    SENDER = auto()
    """Our account or the server itself, so every other message would be refused too."""
    UNKNOWN = auto()


_ADDRESS = re.compile(r"[^\s<>]+@[^\s<>]+")
# Numbers such as 5.1.8 are the enhanced status codes of RFC 3463.
_SENDER = re.compile(
    r"^(421|530|535)\b|^\d+ [45]\.(1\.[78]|3\.[0-25]|4\.5)\b|\bsender\b|authenticat|client host|helo command"
    r"|relay(ing)? (access )?(denied|not permitted|limit)|unable to relay|(sending|daily) (limit|quota)",
    re.IGNORECASE,
)
_MAILBOX = re.compile(
    r"^552\b|^\d+ [45]\.(1\.([1236]|10)|2\.[12])\b|no such (user|mailbox)|user unknown|unknown user"
    r"|mailbox (is )?(full|unavailable|not found)|does not exist|unroute?able address",
    re.IGNORECASE,
)
_MALFORMED_ADDRESS = re.compile(r"illegal address|invalid ?recipient", re.IGNORECASE)
_LIMIT = re.compile(r"limit|quota|throttl|too (many|much|busy)|exceed|\brate\b|sending paused", re.IGNORECASE)


def without_addresses(reply: str) -> str:
    return _ADDRESS.sub("…", reply)


def subject_of(command: str, reply: str) -> Subject:
    """Return whom a refusal is about. `command` is MAIL, RCPT or DATA; `reply` starts with its code."""
    reply = without_addresses(reply)
    if command == "MAIL" or _SENDER.search(reply):
        return Subject.SENDER
    # After DATA, a full mailbox is the sender's own, in which Microsoft 365 keeps a copy.
    if (command == "RCPT" and _MAILBOX.search(reply)) or _MALFORMED_ADDRESS.search(reply):
        return Subject.RECIPIENT
    if _LIMIT.search(reply) or (command == "DATA" and reply.startswith("4")):
        return Subject.SENDER
    return Subject.UNKNOWN

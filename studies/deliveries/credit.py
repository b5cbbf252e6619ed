"""Granting SONA credit from the server."""

from collections import defaultdict
from datetime import datetime
from xml.parsers import expat

from core.web import outbound
from studies import versions
from studies.deliveries.emails import NotNeededError
from studies.enrolment import rewards
from studies.models import Delivery


def grant(delivery: Delivery, now: datetime) -> str:
    """Call SONA's credit address for the tester, and return the delivery's new status."""
    participant = delivery.tester()
    route = versions.load(participant.version_id).exit_route(delivery.wave)
    if not (url := rewards.fill_url(route.url, route.code, participant)):
        raise NotNeededError("there is no survey code")
    texts = _element_texts(outbound.get(url))
    if errors := " ".join(texts["Errors"].split()):
        raise outbound.OutboundError(f"SONA refused: {errors[:300]}", may_pass=False)
    if texts["credit_status"].strip() != "G":
        raise outbound.OutboundError("SONA's reply did not confirm the credit")
    return Delivery.Status.SENT


def _element_texts(reply: bytes) -> defaultdict[str, str]:
    """Return the text inside the `Errors` and `credit_status` elements, or none if it is not XML."""
    texts, path = defaultdict[str, str](str), list[str]()

    def add(text: str) -> None:
        for name in {"Errors", "credit_status"}.intersection(path):
            texts[name] += text

    # Without namespaces, because the example in SONA's manual leaves its prefixes undeclared.
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda name, _: path.append(name.rpartition(":")[2])
    parser.EndElementHandler = lambda _: path.pop()
    parser.CharacterDataHandler = add
    try:
        parser.Parse(reply.strip(), True)
    except expat.ExpatError:
        texts.clear()
    return texts

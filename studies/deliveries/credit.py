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
    participant = delivery.tester()
    way = versions.load(participant.version_id).way_out(delivery.wave)
    if not (url := rewards.filled(way.url, way.code, participant)):
        raise NotNeededError("there is no survey code")
    texts = _texts(outbound.get(url))
    if errors := " ".join(texts["Errors"].split()):
        raise outbound.OutboundError(f"SONA refused: {errors[:300]}", may_pass=False)
    if texts["credit_status"].strip() != "G":
        raise outbound.OutboundError("SONA's reply did not confirm the credit")
    return Delivery.Status.SENT


def _texts(reply: bytes) -> defaultdict[str, str]:
    """All the text inside each element, by its name without a prefix. Nothing if it is not XML."""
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

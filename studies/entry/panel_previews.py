"""A researcher's preview from a panel comes by the live link, and must become a pilot run."""

from django.http import HttpRequest

from core.models import User
from studies import versions
from studies.entry.browsers import Arrival, Browser
from studies.models import Mode, Study

PILOT_RUN = "preview"
"""The same for every preview, so that one id can be previewed through several waves."""
TRAIT = "_preview"
"""The trait that marks a tester as a preview. No question's key begins with an underscore."""


def is_preview(request: HttpRequest, study: Study, browser: Browser, arrival: Arrival) -> bool | None:
    """Return whether the link is a preview, or None if the researcher must be asked.

    They are asked, since a lab's testers may sit at a computer on which a researcher is signed in.
    """
    source = versions.load(study.version_id).source
    if browser.link_mode != Mode.LIVE or source.needs_invitation:
        return False
    if source.is_preview(arrival.parameters):
        return True
    user = request.user
    if not isinstance(user, User) or not Study.objects.readable_by(user).filter(pk=study.pk).exists():
        return False
    if "_preview" in request.GET:
        return request.GET["_preview"] == "yes"
    return False if study.contacts.named(Mode.LIVE, arrival.identity) else None

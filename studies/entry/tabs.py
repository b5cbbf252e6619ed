"""Keeping each tab with its own tester, and each page at an address of its own."""

from contextlib import suppress
from datetime import datetime

from django.http import HttpRequest
from django.urls import reverse

from core.translation import gettext_noop
from studies.entry import identities
from studies.entry.browsers import Browser, Entry
from studies.entry.keys import KnownTester, Trust
from studies.entry.refusal import RefusalError, dead_link_error
from studies.entry.used_invitations import UsedInvitationError
from studies.models import Mode, Study

_LOCAL = "here"


def _has_history(request: HttpRequest) -> bool:
    """Tell a browser from a script, which has neither tabs nor Back and may use the bare link throughout."""
    return "text/html" in request.headers.get("Accept", "")


def select(request: HttpRequest, browser: Browser) -> bool:
    """Switch to the tester whom a page's address names. Return False if this browser does not know them."""
    at = request.GET.get("_at")
    if at is not None and browser.select(at):
        return True
    if browser.link_mode == Mode.PILOT and (at is not None or _has_history(request)):
        browser.enter(Entry.new_pilot_run())
        return True
    return at is None


def lost_tab_error() -> RefusalError:
    return RefusalError(
        gettext_noop("This page cannot go on here"),
        gettext_noop(
            "It was opened in another browser, or this browser has since been used with another id. "
            "Whatever you sent before is saved. "
            "Use your personal link, or open the study again from where you found it."
        ),
        409,
    )


def is_form_of(request: HttpRequest, public_id: str) -> bool:
    """Return whether the posted form is this tester's. A first page and a final page name nobody."""
    return request.POST.get("_page", "").partition("-")[2] in ("", public_id)


def drop_erased(request: HttpRequest, browser: Browser) -> None:
    """Forget a personal link whose tester is erased. A tab that was theirs stops."""
    browser.drop_entry()
    if request.method == "POST" or "_at" in request.GET:
        raise dead_link_error()


def needs_redirect(request: HttpRequest, browser: Browser, location: str) -> bool:
    """Return whether the page must be reached by a redirect, because the address is not its own.

    At an old page's address, a browser would give it that page's scroll position and form values.
    """
    return request.GET.get("_at") != browser.at(location) and _has_history(request)


def _tester_of(tab: Browser) -> KnownTester | None:
    if (known := tab.known()) or not tab.arrival:
        return known
    with suppress(Study.DoesNotExist, UsedInvitationError):
        return identities.recognise(Study.objects.get(slug=tab.slug), tab, is_submit=False)
    return None


def tab_of(browser: Browser, known: KnownTester) -> Browser | None:
    """Return a tab of this browser that allows at least as much for this tester, if it has one."""
    for tab in browser.tabs():
        tester = _tester_of(tab)
        if tester and tester.participant == known.participant and tester.trust in (Trust.OWN, known.trust):
            return tab
    return None


def _live_browser(request: HttpRequest, slug: str) -> Browser:
    return Browser(request, slug, Mode.LIVE, reverse("take-part", args=[slug]))


def local_key(request: HttpRequest, known: KnownTester) -> str:
    """Return a key to this tester's data that works only while this browser remembers them, if it does.

    Their personal key must not stay in the history of a computer that the next tester may use.
    """
    if request.method == "POST" or not _has_history(request):
        return ""
    tab = tab_of(_live_browser(request, known.slug), known)
    return tab.at(_LOCAL) if tab and (tab.arrival or tab.entry.key) else ""


def is_local_key(key: str) -> bool:
    return key.startswith(f"{_LOCAL}-")


def local_holder(request: HttpRequest, slug: str, key: str) -> KnownTester | None:
    """Return the tester behind a key from `local_key`, if this browser still remembers them."""
    browser = _live_browser(request, slug)
    known = _tester_of(browser) if browser.select(key) else None
    return known if known and known.rights_path else None


def earlier_pilot_run(browser: Browser, now: datetime) -> str:
    """Return the address of this browser's latest unfinished pilot run, if it has one."""
    if browser.link_mode != Mode.PILOT:
        return ""
    for tab in browser.tabs():
        if (known := tab.known()) and not known.participant.outcome(now):
            return tab.address()
    return ""

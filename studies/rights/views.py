"""The pages behind a tester's personal link. Opening one changes nothing, since mail scanners do that too."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core import signing
from django.core.serializers.json import DjangoJSONEncoder
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from core import clock, phrases
from core.downloads import attachment
from studies import endings, versions
from studies.deliveries import letters
from studies.entry import keys
from studies.entry.browsers import Browser
from studies.entry.refusal import RefusalError
from studies.models import Delivery, OptOut
from studies.rights import erasure, records
from studies.views import notice, speaking_for

_View = Callable[[HttpRequest, keys.Known], HttpResponse]
_GONE = (
    "This link does not work",
    "It may have been cut off, or the data that it led to has been erased.",
    404,
)


def _personal(own_only: bool = False) -> Callable[[_View], Callable[..., HttpResponse]]:
    def decorate(view: _View) -> Callable[..., HttpResponse]:
        @wraps(view)
        def with_tester(request: HttpRequest, slug: str, key: str) -> HttpResponse:
            known = keys.holder(slug, key)
            if known is None or (own_only and not known.is_own):
                with speaking_for(request, slug):
                    return notice(request, RefusalError(*_GONE))
            with phrases.speaking(versions.of(known.participant).voice):
                return view(request, known)

        return never_cache(with_tester)

    return decorate


def _render(request: HttpRequest, known: keys.Known, template: str, **more: Any) -> HttpResponse:
    context = {**endings.page_context(request, known), "is_rights_page": True, **more}
    return render(request, f"studies/rights/{template}.html", context)


@_personal()
def come_back(request: HttpRequest, known: keys.Known) -> HttpResponse:
    mode = known.participant.mode
    path = known.participant.study.path_for(mode)
    browser, response = Browser(request, known.slug, mode, path), redirect(path)
    browser.enter(key=known.key)
    browser.remember(response)
    return response


@_personal()
def your_data(request: HttpRequest, known: keys.Known) -> HttpResponse:
    participant = known.participant
    return _render(
        request,
        known,
        "overview",
        has_ended=participant.outcome(clock.now()),
        can_withdraw=erasure.can_withdraw(participant),
        consents=records.consents(participant),
    )


@_personal()
def consent_copy(request: HttpRequest, known: keys.Known) -> HttpResponse:
    return attachment(f"{known.slug}-consent.txt", records.consent_text(known.participant), "text/plain")


@_personal(own_only=True)
def data_copy(request: HttpRequest, known: keys.Known) -> HttpResponse:
    text = json.dumps(
        records.everything(known.participant), cls=DjangoJSONEncoder, indent=2, ensure_ascii=False
    )
    return attachment(f"{known.slug}-your-data.json", text, "application/json")


@_personal()
def withdraw(request: HttpRequest, known: keys.Known) -> HttpResponse:
    if request.method != "POST":
        version = versions.load(known.participant.version_id)
        forgoes = any(version.way_out(version.last_wave)) and not known.participant.completed_at
        return _render(request, known, "withdraw", forgoes_reward=forgoes)
    erasure.withdraw(known.participant, "by the tester")
    return redirect(known.return_path)


@_personal(own_only=True)
def erase(request: HttpRequest, known: keys.Known) -> HttpResponse:
    if request.method != "POST":
        credits = known.participant.deliveries.filter(kind=Delivery.Kind.CREDIT)
        return _render(
            request, known, "erase", awaits_credit=credits.exclude(status=Delivery.Status.SENT).exists()
        )
    debriefings = endings.unread_debriefings(known.participant)
    erasure.erase(known.participant)
    return _render(request, known, "erased", debriefings=debriefings)


@csrf_exempt  # a mail program's unsubscribe button posts here directly (RFC 8058); the key is the proof
@never_cache
def opt_out(request: HttpRequest, slug: str, key: str) -> HttpResponse:
    with speaking_for(request, slug):
        return _opt_out(request, key)


def _opt_out(request: HttpRequest, key: str) -> HttpResponse:
    try:
        digest = letters.opt_out_signer().unsign(key)
    except signing.BadSignature:
        return notice(request, RefusalError(_GONE[0], "It may have been cut off. Open the whole link.", 404))
    if request.method == "POST":
        OptOut.objects.get_or_create(digest=digest)
    return render(
        request, "studies/rights/opt_out.html", {"done": OptOut.objects.filter(digest=digest).exists()}
    )

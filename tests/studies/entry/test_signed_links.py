"""Tokens and keys are put together from RFC 7515 and 7517 here, not by the library that checks them."""

import base64
import json
import time as wall_clock

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from studies.entry import signed_links
from tests.support.designs import PROLIFIC, recruiting
from tests.support.visitor import Visitor

KEYS = {name: rsa.generate_private_key(65537, 2048) for name in ("old", "new")}
IDS = {"PROLIFIC_PID": "abc", "STUDY_ID": "st", "SESSION_ID": "se"}


def encode(data):
    return (
        base64.urlsafe_b64encode(data if isinstance(data, bytes) else json.dumps(data).encode())
        .decode()
        .rstrip("=")
    )


def key_set(name):
    modulus = KEYS[name].public_key().public_numbers().n.to_bytes(256)
    return 200, json.dumps(
        {"keys": [{"kty": "RSA", "alg": "RS256", "kid": name, "n": encode(modulus), "e": "AQAB"}]}
    )


def token(kid="old", signer=None, alg="RS256", **changes):
    claims = {
        "iss": "https://www.prolific.com",
        "aud": "http://localhost/s/trial/",
        "exp": wall_clock.time() + 120,
        "prolific": {**IDS, "workspace_id": "w"},
        **changes,
    }
    signed = f"{encode({'alg': alg, 'kid': kid})}.{encode({k: v for k, v in claims.items() if v})}"
    return (
        f"{signed}.{encode(KEYS[signer or kid].sign(signed.encode(), padding.PKCS1v15(), hashes.SHA256()))}"
    )


def arrive(**changes):
    return Visitor(**IDS, prolific_token=token(**changes))


@pytest.fixture(autouse=True)
def prolific(films, time, web_server, settings, monkeypatch):
    settings.PROLIFIC_KEYS_URL, settings.OUTBOUND_SECONDS = f"{web_server.url}/jwks.json", 0.3
    monkeypatch.setattr(signed_links, "_keys", signed_links._Keys())
    web_server.replies = [key_set("old")]
    recruiting(source={**PROLIFIC, "signed_links": True, "workspace_id": "w"})
    return web_server


@pytest.mark.parametrize(
    "audience", ["http://localhost/s/trial/?PROLIFIC_PID={{%PROLIFIC_PID%}}", "localhost"]
)
def test_a_signed_link_admits_and_is_checked_only_on_arrival(prolific, audience):
    visitor = arrive(aud=audience)
    visitor.open(**IDS, prolific_token=token(exp=1))  # Back, long after the token has run out
    assert visitor.finish().codes == arrive().codes == ["DONE"]
    assert prolific.requests == ["/jwks.json"]


@pytest.mark.parametrize(
    "changes",
    [
        {"signer": "new"},
        {"kid": "new"},
        {"alg": "none"},
        {"alg": "HS256"},
        {"exp": 1},
        {"exp": None},
        {"iss": "https://elsewhere.example"},
        {"aud": "https://elsewhere.example/s/trial/"},
        {"aud": "http://localhost/s/another/"},
        {"prolific": {**IDS, "workspace_id": "w", "PROLIFIC_PID": "somebody"}},
        {"prolific": {**IDS, "workspace_id": "w", "STUDY_ID": "another"}},
        {"prolific": "abc"},
        {"prolific": {**IDS, "workspace_id": "another"}},
        {"prolific": IDS},
    ],
)
def test_any_other_token_is_refused(changes):
    visitor = arrive(**changes)
    assert visitor.response.status_code == 403
    assert visitor.reload().response.status_code == 400


def test_an_unsigned_link_cannot_resume_either():
    arrive().finish()
    assert [Visitor(**IDS, **more).response.status_code for more in ({}, {"prolific_token": "a.b"})] == [
        403
    ] * 2


@pytest.mark.parametrize("fault", [(500, ""), (200, "<html>"), (200, "[]"), (200, '{"keys": []}'), 1])
def test_when_the_keys_cannot_be_had_the_tester_is_asked_to_try_again(prolific, time, fault):
    prolific.replies = [fault, key_set("old")]
    assert [arrive().response.status_code for _ in range(3)] == [503] * 3
    time.advance(seconds=16)
    assert (arrive().response.status_code, len(prolific.requests)) == (200, 2)


def test_keys_are_refreshed_and_outlast_an_outage_for_a_day_at_most(prolific, time):
    prolific.replies = [key_set("old"), key_set("new"), (500, "")]
    statuses = []
    for wait, kid in ((0, "old"), (1, "new"), (0, "old"), (120, "new"), (24 * 60, "new")):
        time.advance(minutes=wait)
        statuses.append(arrive(kid=kid).response.status_code)
    assert statuses == [200, 200, 403, 200, 503]

"""Sign-on against a stand-in that issues tokens as Okta, Keycloak and Entra do."""

import base64
import hashlib
import json
import time

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.site import serving_site
from vouchline_contracts.api import Scope
from vouchline_services.review.single_sign_on import SingleSignOn

REVIEWER = {"realm_access": {"roles": ["vouchline-reviewer"]}}
WARD = {"wards": ["4 East"]}
# What each provider's access token says, unless it is set up otherwise.
KEYCLOAK = {"aud": "account", "azp": "pages", "typ": "Bearer", "scope": "openid profile"}
OKTA = {"sub": "desk@hospital.example", "uid": "u-17", "cid": "pages", "scp": ["openid"]}
ENTRA = {
    "iss": "https://sts.windows.net/tenant/",
    "aud": "00000003-0000-0000-c000-000000000000",
    "appid": "pages",
    "key": ec.generate_private_key(ec.SECP256R1()),
}
INVALID = [
    ENTRA,
    {"aud": "another-app"},
    {"iss": "https://other.example"},
    {"exp": time.time() - 600},
    {"key": ENTRA["key"]},
    {"key": "s" * 32, "algorithm": "HS256"},
]


@pytest.fixture(scope="module")
def running_site():
    with serving_site() as site:
        yield site


@pytest.fixture
def site(running_site, monkeypatch):
    site = running_site
    site.identity, site.access, site.client_secret = {}, {}, "of-the-pages"
    for name, value in site.settings.items():
        monkeypatch.setenv(name, value)
    return site


async def sign_on(site):
    challenge = base64.urlsafe_b64encode(hashlib.sha256(b"v").digest()).decode().rstrip("=")
    site.codes["c"] = {"code_challenge": challenge, "redirect_uri": "back", "nonce": "n"}
    grant = {"code": "c", "redirect_uri": "back", "code_verifier": "v"}
    return await SingleSignOn.from_environment().signed_on("pages", grant, "n")


async def bearer(site, **claims):
    return await SingleSignOn.from_environment().person(site.access_token(**claims))


@pytest.mark.parametrize("access", INVALID)
async def test_an_access_token_that_fails_gives_its_limits_and_no_role(site, access):
    site.identity = REVIEWER
    site.access = access | {"vouchline_scope": WARD, "realm_access": {"roles": ["vouchline-admin"]}}
    person = await sign_on(site)
    assert (person.roles, person.scope) == (("reviewer",), Scope(**WARD))
    assert await bearer(site, **access) is None


@pytest.mark.parametrize(
    ("in_identity", "in_access", "scope"),
    [
        ({}, WARD, WARD),
        (json.dumps(WARD), None, WARD),
        ({"trials": ["T"]}, WARD, {"trials": ["T"]} | WARD),
        ({"wards": ["4 East", "5 West"]}, WARD, WARD),
        ({"wards": ["5 West"]}, WARD, None),
        (None, {"ward": ["misspelt"]}, None),
        (None, "4 East", None),
    ],
)
async def test_a_person_is_within_the_limits_of_both_tokens(site, in_identity, in_access, scope):
    site.identity, site.access = {"vouchline_scope": in_identity}, {"vouchline_scope": in_access}
    person = await sign_on(site)
    assert (person and person.scope) == (scope and Scope(**scope))


@pytest.mark.parametrize(
    ("token", "is_admitted"), [("opaque.1", True), ("eyJlbmMiOiJBMjU2R0NNIn0.a.b.c.d", False)]
)
async def test_an_encrypted_access_token_could_hide_limits(site, token, is_admitted):
    site.identity, site.access = REVIEWER, token
    assert bool(await sign_on(site)) == is_admitted


@pytest.mark.parametrize("signs", [{"nonce": "n"}, {"at_hash": "h"}, {"typ": "ID"}])
async def test_an_id_token_is_no_bearer_token(site, signs):
    assert await bearer(site, **signs) is None


async def test_keycloaks_default_token_signs_in_and_needs_an_audience_for_the_api(site):
    site.access = KEYCLOAK
    assert (await sign_on(site)).roles == ("reviewer",)
    assert await bearer(site, **KEYCLOAK) is None
    assert await bearer(site, **KEYCLOAK | {"aud": ["vouchline", "account"], "nonce": "n"})


@pytest.mark.parametrize("secret", ["of-the-pages", ""])
async def test_with_okta_a_person_is_the_same_in_the_pages_and_the_api(site, monkeypatch, secret):
    monkeypatch.setenv("VOUCHLINE_OIDC_CLIENT_SECRET", secret)
    site.access, site.client_secret = OKTA, secret
    person = await sign_on(site)
    assert person.roles == ("reviewer",)
    assert person == await bearer(site, **OKTA)

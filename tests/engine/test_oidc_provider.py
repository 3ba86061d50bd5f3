"""The provider's keys and addresses. The tokens are signed by another library than reads them."""

import subprocess
import sys
import time
from types import SimpleNamespace

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from tests.support.loopback import Loopback, Reply
from vouchline_services.review import oidc_provider
from vouchline_shared.refusals import Refusal

RSA = rsa.generate_private_key(65537, 2048)
KEYS = dict.fromkeys(("RS256", "RS384", "RS512", "PS256", "PS384", "PS512"), RSA) | {
    "ES256": ec.generate_private_key(ec.SECP256R1()),
    "ES384": ec.generate_private_key(ec.SECP384R1()),
    "EdDSA": ed25519.Ed25519PrivateKey.generate(),
}


class Issuer(Loopback):
    published, scheme, status = tuple(KEYS), "http", 200

    def answer(self, seen):
        keys = [
            jwt.get_algorithm_by_name(name).to_jwk(KEYS[name].public_key(), True) | {"kid": name}
            for name in self.published
        ]
        unusable = {"kty": "EC", "crv": "unheard of", "kid": "odd"}
        address = self.origin.replace("http", self.scheme) + "/keys"
        endpoints = dict.fromkeys(("jwks_uri", "authorization_endpoint"), address)
        return Reply(self.status, endpoints | {"keys": [unusable, *keys]})

    def token(self, algorithm="ES256", header=None, **changes):
        claims = {"iss": self.origin, "sub": "u-17", "exp": time.time() + 600} | changes
        claims = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(claims, KEYS[algorithm], algorithm, {"kid": algorithm} | (header or {}))


@pytest.fixture
def issuer():
    with Issuer().running() as running:
        yield running


@pytest.fixture
def verified(issuer):
    return oidc_provider.Provider(issuer.origin).verified


@pytest.mark.filterwarnings("ignore:EdDSA is deprecated")
async def test_each_algorithm_is_read_with_one_request_for_keys(issuer, verified):
    for algorithm in KEYS:
        token = issuer.token(algorithm, {"x5c": ["A" * 2000], "ver": "1"})
        assert (await verified(token))["sub"] == "u-17"
    assert len(issuer.asked("/keys")) == 1


async def test_a_new_key_is_learned_and_a_withdrawn_one_forgotten(issuer, verified, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr(oidc_provider, "time", clock)
    now, issuer.published = 0, ["ES256"]
    assert await verified(issuer.token("ES256"))
    now, issuer.published = 10, ["ES256", "RS256"]
    assert not await verified(issuer.token("RS256"))
    assert len(issuer.asked("/keys")) == 1
    now = 31
    assert await verified(issuer.token("RS256"))
    now, issuer.published = 332, ["RS256"]
    assert not await verified(issuer.token("ES256"))


async def test_a_token_must_be_whole_and_current(issuer, verified):
    now = time.time()
    assert await verified(issuer.token(nbf=now + 20, iat=now + 20))
    for changes in (
        *({name: None} for name in ("iss", "sub", "exp")),
        {"exp": now - 40},
        {"nbf": now + 600},
        {"header": {"kid": "odd"}},
        {"header": {"kid": "ES384"}},
        {"header": {"crit": ["new"], "new": 1}},
    ):
        assert not await verified(issuer.token(**changes)), changes
    claims = {"iss": issuer.origin, "sub": "u-17", "exp": now + 600}
    assert not await verified(jwt.encode(claims, None, "none", {"kid": "ES256"}))


@pytest.mark.parametrize("text", ["", "a.b.c", "é.é.é", "\udc80", "WyJhbGciXQ.e30.", "MQ.e30."])
async def test_what_is_no_token_costs_no_request(issuer, verified, text):
    assert await verified(text) == {}
    assert issuer.asked("") == []


async def test_a_failing_provider_is_told_from_a_bad_token(issuer, verified):
    issuer.status = 502
    with pytest.raises(Refusal, match="unavailable"):
        await verified(issuer.token())


async def test_an_endpoint_that_is_neither_https_nor_local_http_is_refused(issuer):
    provider = oidc_provider.Provider(issuer.origin)
    assert "code_challenge=" in await provider.authorization_url("pages", code_verifier="v" * 43)
    issuer.scheme = "ftp"
    with pytest.raises(Refusal, match="unavailable"):
        await provider.authorization_url("pages")


def test_no_service_loads_the_libraries_to_start():
    code = (
        "import sys, vouchline_services.review.app, vouchline_clinical.sources.smart\n"
        "assert not {'authlib', 'joserfc'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)

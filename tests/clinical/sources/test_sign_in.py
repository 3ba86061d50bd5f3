import json

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from tests.clinical.sources.resources import ANNS, keys
from tests.support.environment import configured
from tests.support.fhir_server import pem
from tests.support.loopback import Reply
from vouchline_clinical.sources import FhirServer, read_record
from vouchline_shared.errors import VouchlineError
from vouchline_shared.sources.failures import SourceUnavailable

URL = {"URL": "https://ehr.example/fhir"}
KEY = pem(ec.generate_private_key(ec.SECP384R1()))
SMART = URL | {"CLIENT_ID": "vouchline", "KEY": KEY, "KEY_ID": "one"}


@pytest.fixture(autouse=True)
def smart(site):
    site.auth = "smart"


@pytest.mark.parametrize("algorithm", ["RS384", "ES384"])
@pytest.mark.parametrize("form", ["pem", "pem file", "jwk set"])
async def test_one_token_serves_a_whole_record(connect, site, tmp_path, algorithm, form):
    if algorithm == "RS384":
        site.key = rsa.generate_private_key(65537, 2048)
    settings = {"SCOPE": "system/*.rs"}
    if form == "pem file":
        (tmp_path / "key.pem").write_text(pem(site.key))
        settings["KEY"] = str(tmp_path / "key.pem")
    if form == "jwk set":
        to_jwk = jwt.get_algorithm_by_name(algorithm).to_jwk
        pair = [to_jwk(key, True) | {"kid": "one"} for key in (site.key.public_key(), site.key)]
        settings |= {"KEY": json.dumps({"keys": pair}), "KEY_ID": ""}
    assert keys(await read_record(connect(**settings), "ann")) == ANNS
    (grant,) = site.asked("/token")
    assert jwt.get_unverified_header(grant.form["client_assertion"])["alg"] == algorithm
    assert grant.form["scope"] == "system/*.rs"


@pytest.mark.parametrize("access", ["read", "rs"])
async def test_where_a_wildcard_is_refused_the_served_types_are_named(connect, site, time, access):
    site.like_oracle(access)
    server = connect()
    assert (await read_record(server, "ann")).unavailable == ()
    site.requests.clear()
    time.seconds = 290
    await server.read("Patient", "ann")
    (renewal,) = site.asked("/token")
    assert set(renewal.form["scope"].split()) == {f"system/{kind}.{access}" for kind in site.serves}


async def test_a_scope_that_is_given_is_the_only_one_tried(connect, site):
    site.like_oracle()
    with pytest.raises(SourceUnavailable, match="sign_in_refused"):
        await connect(SCOPE="system/*.read").read("Patient", "ann")
    assert len(site.asked("/token")) == 1


async def test_a_token_is_renewed_before_it_expires(connect, site, time):
    server = connect()
    for seconds in (0, 200, 290):
        time.seconds = seconds
        await server.read("Patient", "ann")
    sent = [seen.headers["Authorization"] for seen in site.asked("/Patient")]
    assert sent == ["Bearer granted-1", "Bearer granted-1", "Bearer granted-2"]


async def test_a_token_revoked_midway_is_renewed_once(connect, site):
    site.fail("/Patient/ann", lambda usual: site.tokens.clear() or usual, times=1)
    assert (await read_record(connect(), "ann")).unavailable == ()
    assert len(site.assertions) == 2


async def test_a_retried_sign_in_signs_anew(connect, site):
    site.fail("/token", "drop", times=1)
    assert (await connect().read("Patient", "ann"))["id"] == "ann"
    assert len(set(site.assertions)) == 2


async def test_an_older_server_names_the_endpoint_in_its_capabilities(connect, site):
    uris = {
        "url": "http://fhir-registry.smarthealthit.org/StructureDefinition/oauth-uris",
        "extension": [{"url": "token", "valueUri": f"{site.origin}/token"}],
    }
    site.fail("well-known", 404)
    site.fail("/metadata", Reply(body={"rest": [{"security": {"extension": [uris]}}]}))
    assert (await connect().read("Patient", "ann"))["id"] == "ann"


async def test_a_token_endpoint_elsewhere_must_be_configured(connect, site, elsewhere):
    endpoint = f"{elsewhere.origin}/token"
    site.fail("well-known", Reply(body={"token_endpoint": endpoint}))
    site.tokens.add("from-elsewhere")
    elsewhere.fail("/token", Reply(body={"access_token": "from-elsewhere"}))
    with pytest.raises(SourceUnavailable, match="sign_in_origin_not_configured"):
        await connect().read("Patient", "ann")
    assert elsewhere.requests == []
    for setting in ({"TOKEN_URL": endpoint}, {"ORIGINS": elsewhere.origin}):
        assert (await connect(**setting).read("Patient", "ann"))["id"] == "ann"
    with pytest.raises(SourceUnavailable, match="origin_not_configured"):
        await connect(TOKEN_URL=endpoint).get(f"{elsewhere.origin}/page")


@pytest.mark.parametrize(
    ("part", "fault", "code", "requests"),
    [
        ("/token", 400, "sign_in_refused", 5),
        ("/token", 404, "sign_in_not_found", 1),
        ("/token", 503, "sign_in_server_error", 4),
        ("/token", Reply(307, headers={"Location": "/token"}), "sign_in_refused", 1),
        ("/token", Reply(body={"access_token": "two\nlines"}), "sign_in_bad_answer", 1),
        ("/Patient", 401, "unauthorized", 2),
    ],
)
async def test_a_failed_sign_in_says_why(connect, site, part, fault, code, requests):
    site.fail(part, fault)
    with pytest.raises(SourceUnavailable, match=code):
        await read_record(connect(), "ann")
    assert len(site.asked(part)) == requests


def test_no_settings_mean_no_server():
    assert configured({"VOUCHLINE_FHIR_URL": " "}, FhirServer.from_environment) is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"TOKEN": "secret"}, "VOUCHLINE_FHIR_URL must be set"),
        ({"URL": "http://ehr.example/fhir"}, "https://"),
        ({"URL": "https://me:secret@ehr.example"}, "without a user or password"),
        ({"URL": "https://ehr.example:secret"}, "a valid address"),
        ({"URL": "https://ehr.example?key=secret"}, "without a query"),
        (URL | {"TOKEN": "Bearer secret"}, "no spaces"),
        (URL | {"ORIGINS": "https://a.example, https://b.example/files"}, "without a path"),
        (URL | {"ORIGINS": "https://*.example"}, "wildcard"),
        (URL | {"SCOPE": "system/*.rs"}, "CLIENT_ID must be set"),
        (SMART | {"TOKEN": "secret"}, "not both"),
        (SMART | {"KEY": ""}, "KEY must be set"),
        (SMART | {"KEY_ID": ""}, "KEY_ID must be set"),
        (SMART | {"KEY": "secret" * 100}, "nor a file"),
        (SMART | {"KEY": '{"kty": "RSA", "d": "secret"}'}, "one private key"),
        (SMART | {"KEY": pem(ec.generate_private_key(ec.SECP256R1()))}, "P-384"),
        (SMART | {"TOKEN_URL": "http://login.example/token"}, "TOKEN_URL must be an https"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_inconsistent_settings_are_explained_without_their_values(settings, message):
    with pytest.raises(VouchlineError, match=message) as raised:
        configured(
            {f"VOUCHLINE_FHIR_{k}": v for k, v in settings.items()}, FhirServer.from_environment
        )
    assert "secret" not in str(raised.value)


async def test_the_tries_of_a_sign_in_are_not_multiplied_by_those_of_the_request(connect, site):
    site.fail("/token", lambda usual: Reply(503), times=100)
    with pytest.raises(SourceUnavailable, match="sign_in_server_error"):
        await connect().read("Patient", "ann")
    assert len(site.asked("/token")) == 4

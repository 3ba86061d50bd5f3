"""What protects the pages, seen over plain HTTP."""

import re

import pytest

from tests.support.pages import form_token, signed_in
from tests.support.records import TRIAL

PAGES = (
    "/queue",
    "/cohorts",
    "/trials",
    "/patients",
    "/import",
    "/log",
    "/audit",
    "/protocols/new",
)


@pytest.fixture
def client(stack):
    with signed_in(stack, stack.token("admin")) as signed:
        yield signed


@pytest.mark.parametrize("path", PAGES)
def test_a_page_needs_a_session_and_says_that_data_is_synthetic(stack, client, path):
    assert stack.http("GET", path).headers["Location"].startswith("/sign-in?")
    page = client.get(path)
    assert (page.status_code, page.headers["Cache-Control"]) == (200, "no-store")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "synthetic-banner" in page.text


def test_a_session_opens_no_route_of_the_api(client):
    assert re.search("HttpOnly.*SameSite=lax", client.answer.headers["Set-Cookie"])
    assert client.get("/v1/screenings").status_code == 401


def test_a_form_from_elsewhere_decides_nothing(stack, client, start, thread):
    path, form = f"/runs/{start('eligible')['run_id']}/decision", {"decision": "reject"}
    with signed_in(stack, stack.token("reviewer")) as other:
        others = form | {"form_token": form_token(other)}
    own = form | {"form_token": form_token(client)}
    for sent, headers in (
        (form, {}),
        (others, {}),
        (own, {"Origin": "http://127.0.0.1:1"}),
        (own, {"Sec-Fetch-Site": "same-site"}),
    ):
        assert client.post(path, data=sent, headers=headers).status_code == 403
    assert stack.settled(thread)["status"] == "paused_for_human_review"
    assert client.post(path, data=own).status_code == 303
    assert stack.settled(thread)["status"] == "rejected"


@pytest.mark.parametrize("destination", ["//example.org", "/\\example.org", "https://example.org"])
def test_signing_in_never_leads_to_another_site(stack, destination):
    with signed_in(stack, stack.token("reviewer"), destination) as client:
        assert client.answer.headers["Location"] == "/"


def test_revoking_a_token_ends_its_sessions(stack):
    token = stack.http("POST", "/v1/tokens", {"name": "Leaver", "role": "reviewer"}).json()
    with signed_in(stack, token["token"]) as client:
        assert client.get("/queue").status_code == 200
        stack.http("DELETE", f"/v1/tokens/{token['id']}")
        assert client.get("/queue").status_code == 303


def test_pages_keep_to_a_tokens_role_and_scope(stack, start):
    run = f"/runs/{start('eligible')['run_id']}"
    evidence = f"{run}/evidence?trial={TRIAL}&criterion=2&citation=0"
    for token, allowed in (
        (stack.token("auditor"), {"/audit", "/log"}),
        (stack.token("requester"), {"/trials", run}),
        (
            stack.token("reviewer", scope={"patients": ["another"]}),
            {"/queue", "/cohorts", "/trials", "/patients"},
        ),
    ):
        with signed_in(stack, token) as client:
            answers = {path: client.get(path) for path in (*PAGES, run, evidence)}
        assert {path for path, answer in answers.items() if answer.status_code != 403} == allowed
        assert not any("Built-in case" in answer.text for answer in answers.values())

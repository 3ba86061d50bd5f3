import json
import socket

import pytest

from tests.support.scripted_model import (
    Raw,
    completion,
    in_turn,
    like_ollama,
    quoting,
    scripted_model,
)
from tests.workflows.screening.model.samples import WALKS, criterion, note

TWO = [criterion("Able to get about unaided"), criterion("Takes exercise")]


def format_of(request):
    return request.body.get("response_format", {}).get("type")


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
async def test_the_request_names_the_model_and_bears_the_key(server, consult, ending):
    await consult(note(WALKS), TWO[:1], url=server.url + ending, key="k-1")

    (request,) = server.requests
    assert (request.path, request.body["model"]) == ("/v1/chat/completions", "tiny")
    assert request.headers["Authorization"] == "Bearer k-1"


@pytest.mark.parametrize("refused", [["json_schema"], ["json_schema", "json_object"]])
async def test_a_refused_format_is_given_up_for_the_run(server, consult, refused):
    server.script = lambda r: Raw(400) if format_of(r) in refused else quoting("two miles")(r)

    run = await consult(note(WALKS), TWO)

    taken = None if "json_object" in refused else "json_object"
    assert [format_of(request) for request in server.requests] == [*refused, taken, taken]
    assert "Verdicts proposed: 2." in run.notice


async def test_a_thinking_model_is_told_not_to(server, consult):
    server.script = like_ollama(quoting("two miles"))

    assert "Verdicts proposed: 2." in (await consult(note(WALKS), TWO)).notice


@pytest.mark.parametrize(
    ("refusal", "tries"), [(b"Unrecognized request argument: reasoning_effort", 1), (b"", 3)]
)
async def test_a_server_that_refuses_the_effort_keeps_its_format(server, consult, refusal, tries):
    server.script = lambda r: (
        Raw(400, refusal) if "reasoning_effort" in r.body else quoting("two miles")(r)
    )

    run = await consult(note(WALKS), TWO)

    assert [format_of(request) for request in server.requests[tries:]] == ["json_schema"] * 2
    assert "Verdicts proposed: 2." in run.notice


@pytest.mark.parametrize(
    ("form", "notice"),
    [("%s\n\n\n", "Verdicts proposed: 2."), ("Perhaps %s, but wait", "No usable answer: 2.")],
)
async def test_a_reply_that_is_cut_off_counts_only_if_it_led_with_its_action(
    server, consult, form, notice
):
    server.script = lambda r: completion(form % json.dumps(quoting("two miles")(r)), "length")

    assert notice in (await consult(note(WALKS), TWO)).notice


@pytest.mark.parametrize(
    ("reply", "notice"),
    [
        (completion("", "length"), "turn thinking off"),
        (completion("<think>Let me see", "length"), "turn thinking off"),
        (Raw(401, b"Bad key k-1"), "HTTP status 401"),
        (Raw(500), "HTTP status 500"),
        (Raw(200, b"<html>"), "not a chat completion"),
        (Raw(200, b'{"choices": 7}'), "not a chat completion"),
        (Raw(200, b" " * 2_000_000), "too long"),
        (completion(None), "No usable answer: 2."),
        ("Certainly! Here is a poem.", "No usable answer: 2."),
        ('{"action": "answer", "quotes": [{"entry": 1, "te', "No usable answer: 2."),
        ('{"a":' * 1500, "No usable answer: 2."),
        (json.dumps({"action": "search", "query": "\ud800"}), "No usable answer: 2."),
        ({"action": "approve"}, "No usable answer: 2."),
        ({"action": "read", "entry": -1}, "No usable answer: 2."),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_a_broken_or_babbling_server_leaves_the_verdicts(server, consult, reply, notice):
    server.script = lambda request: reply

    run = await consult(note(WALKS), TWO)

    assert run.is_unchanged
    assert notice in run.notice and "k-1" not in run.notice


async def test_a_server_that_is_down_leaves_the_verdicts(consult):
    # Bound but not listening, so no other process can have the port.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        run = await consult(note(WALKS), TWO, url=f"http://127.0.0.1:{closed.getsockname()[1]}")

    assert run.is_unchanged
    assert "could not be reached" in run.notice


async def test_a_server_that_hangs_is_left_when_the_time_is_spent(server, consult):
    server.script = server.hang

    run = await consult(note(WALKS), TWO, max_seconds=1)

    assert run.is_unchanged
    assert "budget of time" in run.notice


async def test_verdicts_from_before_a_failure_are_kept(server, consult):
    server.script = in_turn(quoting("two miles"), Raw(503))

    run = await consult(note(WALKS), TWO)

    assert [verdict.by for verdict in run.after.candidates[0].criteria] == ["model", "rules"]
    assert "1 of 2" in run.notice and "503" in run.notice


async def test_no_redirect_is_followed_and_no_proxy_used(server, consult, monkeypatch):
    with scripted_model() as other:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, other.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        server.script = lambda _: Raw(307, headers={"Location": f"{other.url}/chat/completions"})

        run = await consult(note(WALKS), TWO)

    assert (len(server.requests), other.requests) == (1, [])
    assert "HTTP status 307" in run.notice

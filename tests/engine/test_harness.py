from dataclasses import replace
from unittest.mock import AsyncMock

import pytest
from asyncpg import InsufficientPrivilegeError
from faststream.nats.testing import PatchedMessage
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.model import Model
from vouchline_contracts.plugin import Artifact, Grants, Plugin, Role
from vouchline_contracts.registry import PluginError
from vouchline_contracts.workflows import Step, Workflow
from vouchline_sdk.testing import Harness
from vouchline_shared.artifacts import Missing
from vouchline_shared.plugins import registry
from vouchline_shared.work.attempt import Done
from vouchline_shared.work.failures import StepFailure
from vouchline_shared.work.worker import work


class Notes(Model):
    text: str


class Tally(Model):
    words: int


async def count(attempt):
    text = (await attempt.read(Notes)).text
    if text == "broken" or (text == "flaky" and attempt.number < 3):
        raise ConnectionError(f"attempt {attempt.number}")
    if text == "Roe Jane":
        raise StepFailure(text)
    return Done(await attempt.write(Tally(words=len(text.split()))))


async def check(attempt):
    words = (await attempt.read(Tally)).words
    return Done(gate="blocked" if words == 0 else "needs_review" if words > 3 else "passed")


async def serve(service):
    await work(service, {"count": count, "check": check})


COUNTER = Role(name="counter", serve=serve, reads=("notes",), writes=("tally",))
CHECKER = Role(name="checker", serve=serve, reads=("tally",))
PLUGIN = Plugin(
    name="words",
    roles=(COUNTER, CHECKER),
    artifacts={"notes": Artifact(Notes), "tally": Artifact(Tally)},
    grants={"review": Grants(writes=("notes",))},
)
# A retry that waited in real time would outlast the test.
COUNT = Step(
    name="count", role="counter", reads=("notes",), delivers=("tally",), backoff_seconds=300
)
GRAPH = Workflow(
    name="words",
    steps=(
        COUNT,
        Step(name="check", role="checker", needs=("count",), reads=("tally",), verifies=("count",)),
        Step(name="sign", role="review", needs=("check",), human=True, delivers=("decision",)),
    ),
)


def with_counter(**changes):
    return replace(PLUGIN, roles=(replace(COUNTER, **changes), CHECKER))


@pytest.fixture
async def harness():
    async with Harness(PLUGIN) as harness:
        yield harness


@pytest.mark.parametrize(("approved", "status"), [(True, "approved"), (False, "rejected")])
async def test_a_run_passes_its_gate_and_a_person_has_the_last_word(harness, approved, status):
    run = await harness.start(GRAPH, Notes(text="one two three"))
    assert (run.status, run.open_review.step) == ("paused_for_human_review", "sign")
    assert run.steps["count"].result == "verified"
    assert harness.artifact(run, Tally).words == 3

    run = await harness.decide(run, approved=approved, comment="Seen.")

    assert (run.status, harness.errors) == (status, [])
    assert harness.artifact(run, ReviewDecision).comment == "Seen."
    with pytest.raises(ValueError, match="not awaiting review"):
        await harness.decide(run, approved=True)


async def test_a_gate_asks_a_person_or_blocks(harness):
    doubted = await harness.start(GRAPH, Notes(text="one two three four"))
    assert (await harness.start(GRAPH, Notes(text=""))).status == "blocked"
    assert doubted.open_review.step == "check"
    assert (await harness.decide(doubted, approved=True)).open_review.step == "sign"


async def test_retries_take_no_time_and_the_exceptions_can_be_seen(harness):
    run = await harness.start(GRAPH, Notes(text="flaky"))
    assert (run.status, run.steps["count"].attempt) == ("paused_for_human_review", 3)
    assert [str(each) for each in harness.errors] == ["attempt 1", "attempt 2"]

    run = await harness.start(GRAPH, Notes(text="broken"))
    assert (run.status, run.steps["count"].failure) == ("failed", "connection_failed")
    with pytest.raises(LookupError, match="failed, and has no tally.*attempt 3"):
        harness.artifact(run, Tally)


@pytest.mark.parametrize(
    ("without", "failure", "error", "hint"),
    [
        ("reads", "input_missing", Missing, "counter may not read notes"),
        ("writes", "internal_error", InsufficientPrivilegeError, "counter may not write tally"),
    ],
)
async def test_a_missing_grant_fails_the_step(without, failure, error, hint, caplog):
    async with Harness(with_counter(**{without: ()})) as harness:
        run = await harness.start(GRAPH, Notes(text="one"))
    assert (run.status, run.steps["count"].failure) == ("failed", failure)
    assert isinstance(harness.errors[0], error)
    assert hint in caplog.text


async def queries_at_its_start(service):
    await service.pool.fetchval("SELECT 1")


async def does_nothing(service):
    pass


@pytest.mark.parametrize(
    ("plugin", "step", "message"),
    [
        (replace(PLUGIN, grants={}), {}, "review may not write notes"),
        (with_counter(serve=queries_at_its_start), {}, "counter uses the database"),
        (with_counter(serve=does_nothing), {}, "without calling `work`"),
        (PLUGIN, {"role": "nobody"}, "role nobody, which no plugin declares"),
        (PLUGIN, {"background": True}, "marked `background`"),
    ],
)
async def test_a_run_that_could_not_go_on_says_why(plugin, step, message):
    graph = Workflow(name="words", steps=(COUNT.model_copy(update=step),))
    async with Harness(plugin) as harness:
        with pytest.raises((PluginError, InsufficientPrivilegeError), match=message):
            await harness.start(graph, Notes(text="one"))


async def test_the_plugin_is_known_only_inside_the_harness():
    async with Harness(PLUGIN):
        assert "counter" in registry().services
    assert "counter" not in registry().services


@pytest.fixture
def ack(monkeypatch):
    monkeypatch.setattr(PatchedMessage, "ack", ack := AsyncMock())
    return ack


@pytest.mark.parametrize("body", [b"", b"\xff", b"[]", b'{"traceparent": 1, "data": "Roe Jane"}'])
async def test_a_worker_passes_over_what_is_no_assignment(harness, ack, body, caplog):
    await harness.start(GRAPH, Notes(text="one"))
    ack.reset_mock()
    await harness._services["counter"].broker.publish(
        body, "vouchline.log.coordinator.counter.x", reply_to="$JS.ACK.s.counter.1.7.1.0.0"
    )
    assert (ack.await_count, caplog.messages) == (1, ["passed over message 7: no assignment"])


async def test_an_assignment_without_a_report_stays_and_its_span_has_no_text(
    harness, ack, monkeypatch
):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr("opentelemetry.trace.get_tracer_provider", lambda: provider)
    monkeypatch.setattr("vouchline_shared.work.failures.CODE", ".*")
    # The handler's failure has free text for a code, so no report can be made of it.
    with pytest.raises(PluginError, match="gave no report"):
        await harness.start(GRAPH, Notes(text="Roe Jane"))
    (span,) = (each for each in exporter.get_finished_spans() if each.name == "count")
    assert (span.status.description, ack.await_count) == ("ValidationError", 0)
    assert "Roe" not in span.to_json()


async def test_free_text_for_a_code_fails_the_step_and_says_why(harness):
    run = await harness.start(GRAPH, Notes(text="Roe Jane"))
    assert run.steps["count"].failure == "internal_error"
    assert "lower-case letters" in str(harness.errors[0])


@pytest.mark.parametrize(
    ("change", "said"),
    [({"role": "cuonter"}, "role cuonter"), ({"reads": ("nots",)}, "reads nots")],
)
async def test_a_misspelt_graph_is_refused_at_once(harness, change, said):
    graph = Workflow(name="words", steps=(COUNT.model_copy(update=change),))
    with pytest.raises(PluginError, match=said):
        await harness.start(graph, Notes(text="one"))

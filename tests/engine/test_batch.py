import pytest

from tests.support.engine import START
from vouchline_contracts import events
from vouchline_contracts.envelope import Message, decode, encode
from vouchline_services.coordinator.batch import Batch, Incoming
from vouchline_workflows.screening.graphs import SCREENING

REQUEST = events.RunRequested(workflow=SCREENING, inputs={}, requester="t1")
FAILURE = events.StepFailed(step="ingest", attempt=1, code="timeout")


def message(emitter, data, event_id="e1"):
    return encode(emitter, data, id=event_id, time=START, subject="r1")


def decisions_on(*messages):
    batch = Batch({}, {}, START)
    for each in messages:
        batch.take_in(Incoming.of(each))
    return [decode(each.body) for each in batch.outgoing.values()], batch


def test_decisions_are_numbered_and_name_their_cause():
    request = message("review", REQUEST)
    decisions, _ = decisions_on(request)
    assert [(each.id, each.runversion) for each in decisions] == [("r1-1", 1), ("r1-2", 2)]
    assert {(each.causeid, each.causedigest) for each in decisions} == {("e1", request.digest)}


def test_a_duplicate_leaves_no_trace():
    stale = message("intake", FAILURE.model_copy(update={"attempt": 7}))
    decisions, _ = decisions_on(message("review", REQUEST), stale, stale)
    assert [each.data.reason for each in decisions[2:]] == ["stale_attempt"]


def test_the_same_id_with_other_content_is_a_conflict_reported_once():
    other = message("review", events.CancelRequested(requester="t1"))
    decisions, batch = decisions_on(message("review", REQUEST), other, other)
    assert [each.data.reason for each in decisions[2:]] == ["conflicting_id"]
    assert batch.changed_runs["r1"].status == "running"


def test_one_role_cannot_use_up_the_ids_of_another():
    decisions, _ = decisions_on(message("intake", FAILURE), message("review", REQUEST))
    assert decisions[1].data.NAME == "run.started.v1"


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"\xff\x00",
        b"[]",
        b'{"type": []}',
        b'{"type": "vouchline.step.failed.v9"}',
        message("intake", FAILURE).body.replace(b"timeout", b"Jane Roe has diabetes"),
        message("coordinator", events.RunFinished(status="approved")).body,
    ],
)
def test_a_malformed_message_is_refused_without_being_quoted_and_makes_no_run(body):
    (refused,), batch = decisions_on(Message("vouchline.log.intake.coordinator.x", body))
    assert refused.data == events.InputRefused(reason="malformed")
    assert batch.changed_runs == {}

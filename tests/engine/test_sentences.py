"""The event types come from the contracts, so a new one fails here until it has a sentence."""

import itertools
from argparse import Namespace
from datetime import UTC, datetime
from typing import Literal, get_args, get_origin

import pytest

from vouchline_contracts import events
from vouchline_contracts.envelope import encode
from vouchline_services.review.audit_kinds import KINDS, TYPES, kind_called
from vouchline_services.review.explanations import explain, person_in, sentence
from vouchline_workflows.screening.graphs import SCREENING

SAMPLES = {
    "workflow": SCREENING,
    "definition": SCREENING.steps[0],
    "attempt": 1,
    "patients": ("p1", "p2"),
    "outdated": (),
    "judged": (events.Judged(records=("a1",), verdict="include"),),
    "digest": "d" * 64,
    **dict.fromkeys(("requester", "reviewer", "reader", "worker"), "t1"),
    **dict.fromkeys(("inputs", "outputs", "shown", "steps"), {}),
    **dict.fromkeys(("at", "until", "started_at"), datetime(2024, 1, 1, tzinfo=UTC)),
}


def every_variant(payload):
    def values(name, field):
        if get_origin(field.annotation) is Literal:
            return get_args(field.annotation)
        return (True, False) if field.annotation is bool else (SAMPLES.get(name, "code"),)

    fields = {
        name: values(name, field)
        for name, field in payload.model_fields.items()
        if field.is_required() or field.annotation is bool
    }
    for chosen in itertools.product(*fields.values()):
        yield payload(**dict(zip(fields, chosen, strict=True)))


@pytest.mark.parametrize("payload", events.PAYLOADS.values(), ids=events.PAYLOADS)
def test_every_event_has_a_sentence_that_names_its_person(payload):
    for data in every_variant(payload):
        text = sentence(data, "intake", {"t1": "Night desk"})
        assert text.endswith(".") and "None" not in text
        assert ("Night desk" in text) == bool(person_in(data))


@pytest.mark.parametrize("payload", events.PAYLOADS.values(), ids=events.PAYLOADS)
def test_every_type_is_found_by_its_name_and_fits_the_index(payload):
    (name,) = kind_called(f"vouchline.{payload.NAME}").types
    assert f"{name}.v1" == payload.NAME and name.count(".") == 1


def test_kinds_are_made_of_types():
    assert {each for kind in KINDS.values() for each in kind.types} <= {*TYPES}
    assert kind_called(" Approval ") == KINDS["approvals"]
    assert kind_called("review").types == ("review.accepted", "review.decided", "review.requested")


def story_of(*told):
    links = []
    for position, data in enumerate(told, 1):
        emitter = "coordinator" if isinstance(data, events.Decision) else "review"
        when = datetime(2024, 1, 1, second=position, tzinfo=UTC)
        message = encode(emitter, data, id=f"e{position}", time=when, subject="r1")
        links.append(Namespace(message=message, position=position))
    return [each.text for each in explain(links, {"t1": "Night desk"})]


def test_a_story_says_which_check_a_person_overruled_unless_it_ran_again():
    check = {"step": "check_a", "attempt": 1, "outputs": {}, "gate": "needs_review"}
    overruled = (
        events.StepCompleted(**check, doubts=("changed_tests",), commit="c" * 40),
        events.ResultAccepted(**check),
        events.ReviewAccepted(
            review_id="r", step="check_a", approved=True, reviewer="t1", outputs={}
        ),
    )
    again = events.ResultAccepted(**check | {"attempt": 2, "gate": "passed"})
    end = events.RunFinished(status="approved")

    for text in story_of(*overruled, end)[-2:]:
        assert "overruled the check at check_a (changed_tests, on commit cccccccccccc)." in text
    assert story_of(*overruled[1:], end)[-1].endswith("overruled the check at check_a.")
    assert "overruled" not in story_of(*overruled, again, end)[-1]


@pytest.mark.parametrize("when", get_args(events.HeadMoved))
def test_a_moved_head_is_nobodys_revision(when):
    data = events.RevisionRequested(workflow=SCREENING, inputs={}, requester="t1", head_moved=when)
    (text,) = story_of(data)
    assert "HEAD" in text and "revision" not in text


def test_an_outdated_run_is_to_be_run_again_and_not_retried():
    failed = events.AttemptFailed(step="merge", attempt=1, code="outdated")
    text = " ".join(story_of(failed, events.RunHalted(status="failed")))
    assert "Run the plan again" in text and "retry" not in text

from tests.support.stack import eventually
from vouchline_shared.plugins import registry


def test_one_trace_spans_the_services_and_goes_on_after_the_pause(stack, collector, start, thread):
    trace_id = start("eligible", simulate_transient_failure=True)["trace_id"]
    assert stack.resume(thread, approved=True).json()["trace_id"] == trace_id

    def whole():
        spans = [span for _, span in collector.spans(trace_id)]
        rooted = {span.parent_span_id for span in spans} <= {b"", *(s.span_id for s in spans)}
        # The catalog takes no part in a screening.
        return (
            collector.services(trace_id) == set(registry().roles_with()) - {"catalog"}
            and rooted
            and spans
        )

    spans = eventually(whole)
    assert [span.name for span in spans if not span.parent_span_id] == ["request screening"]
    assert {"human decision", "finalize"} <= {span.name for span in spans}
    assert sorted(span.status.message for span in spans if span.name == "ingest") == ["", "timeout"]


def test_a_callers_trace_is_continued(stack):
    trace_id = "4bf92f3577b34da6a3ce929d0e0e4700"
    headers = {"traceparent": f"00-{trace_id}-00f067aa0ba902b7-01"}
    answer = stack.http(
        "POST", "/v1/screenings", {"patient_id": "synthetic-eligible"}, headers=headers
    )
    assert stack.settled(answer.json()["thread_id"])["trace_id"] == trace_id

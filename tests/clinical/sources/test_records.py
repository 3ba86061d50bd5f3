import orjson
import pytest

from tests.clinical.sources.resources import ANNS, gaps, keys, observation, order, resource
from tests.support.fhir_server import epic_outcome, outcome
from tests.support.loopback import Reply
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.sources import read_record
from vouchline_shared.inputs import limits
from vouchline_shared.sources.failures import SourceUnavailable

WITHOUT_OBSERVATIONS = [key for key in ANNS if not key.startswith("Observation")]


def adding(*resources):
    entries = [{"resource": each} for each in resources]
    return lambda usual: Reply(body=usual.body | {"entry": usual.body["entry"] + entries})


def leading_to(link):
    return lambda usual: Reply(body=usual.body | {"link": [{"relation": "next", "url": link}]})


async def test_a_record_holds_all_pages_and_what_they_link_to(connect, site):
    record = await read_record(connect(), "Patient/ann")
    assert (keys(record), record.unavailable, record.dropped) == (ANNS, (), 0)
    assert set(parse_patient({"bundle": record.bundle}).resources) == set(ANNS)
    assert [seen.path for seen in site.asked("/Medication/")] == ["/fhir/Medication/part"]


async def test_the_same_content_gives_the_same_bytes(connect, site):
    first = await read_record(connect(), "ann")
    site.resources = {k: dict(reversed(v.items())) for k, v in reversed(site.resources.items())}
    site.page_size, site.ignores = 3, {"_include"}
    assert orjson.dumps((await read_record(connect(), "ann")).bundle) == orjson.dumps(first.bundle)


@pytest.mark.parametrize(
    ("demands", "refuses"),
    [
        ({"Observation": ["category"]}, set()),
        ({"MedicationRequest": ["status"]}, set()),
        ({"Observation": ["category", "status"]}, {"_include"}),
        ({}, {"_count"}),
    ],
)
async def test_a_particular_server_is_asked_its_own_way(connect, site, demands, refuses):
    site.demands, site.refuses = demands, refuses
    site.fail("category=survey", 400)
    record = await read_record(connect(), "ann")
    assert (keys(record), record.unavailable) == (ANNS, ())
    assert gaps(record) == dict.fromkeys(demands, "uncategorised")


@pytest.mark.parametrize(("category", "status"), [("vital-signs", 400), ("survey", 500)])
async def test_one_failed_category_makes_the_type_unavailable(connect, site, category, status):
    site.demands = {"Observation": ["category"]}
    site.fail(f"category={category}", status)
    assert (await read_record(connect(), "ann")).unavailable == ("Observation",)


@pytest.mark.parametrize("after", [0, 1])
@pytest.mark.parametrize(
    "fault",
    [
        400,
        403,
        404,
        500,
        "cut",
        Reply(body=b"<html>Sign in"),
        Reply(body=outcome()),
        Reply(body={"resourceType": "Bundle", "entry": "none"}),
        adding(outcome()),
        adding(outcome("warning", "too-costly")),
        leading_to("Observation?patient=ann"),
        leading_to("http://[broken"),
        leading_to(None),
        leading_to("http://xn--/"),
        leading_to("Observation?" + "x" * 70_000),
        Reply(302, headers={"Location": "http://xn--/"}),
        Reply(302, headers={"Location": "http://[broken"}),
        Reply(200, b"not gzip", {"Content-Encoding": "gzip"}),
        Reply(200, b"", {"Content-Encoding": "gzip, gzip"}),
        lambda usual: Reply(body=usual.body | {"link": []}),
    ],
)
async def test_a_failed_search_is_unavailable_and_gives_no_part(connect, site, fault, after):
    site.fail("/Observation", fault, after=after)
    record = await read_record(connect(), "ann")
    assert (keys(record), record.unavailable) == (WITHOUT_OBSERVATIONS, ("Observation",))


@pytest.mark.parametrize(
    "change",
    [
        adding(outcome("information", "informational"), epic_outcome(4101), epic_outcome(4122)),
        adding(observation("lab3"), resource("Patient", "bo")),
        leading_to("Observation?patient=ann&_offset=2"),
        leading_to("/fhir/Observation?patient=ann&_offset=2"),
        leading_to("?patient=ann&_offset=2"),
        Reply(307, headers={"Location": "/fhir/Observation?patient=ann"}),
        Reply(
            body={
                "resourceType": "Bundle",
                "link": [{"relation": "next", "url": "Observation?patient=ann"}],
            }
        ),
    ],
)
async def test_remarks_repeats_and_odd_links_change_nothing(connect, site, change):
    site.fail("/Observation", change, times=1)
    record = await read_record(connect(), "ann")
    assert (keys(record), record.unavailable, record.gaps) == (ANNS, (), ())


@pytest.mark.parametrize(
    "change",
    [
        *(adding(epic_outcome(number)) for number in (59204, 59205, 4119, 59134, 99999)),
        adding(epic_outcome(4134, severity="information")),
        adding(outcome("information", "suppressed")),
        adding(outcome("warning", "business-rule")),
        adding(outcome("warning", "not-found")),
        lambda usual: Reply(body=usual.body | {"meta": {"security": [{"code": "REDACTED"}]}}),
    ],
)
async def test_a_warning_on_any_page_keeps_the_results_and_marks_them(connect, site, change):
    site.fail("/Observation", change, after=1, times=1)
    record = await read_record(connect(), "ann")
    assert (keys(record), record.unavailable) == (ANNS, ())
    assert gaps(parse_patient(record.as_content())) == {"Observation": "withheld"}


async def test_epic(connect, site):
    site.like_epic()
    site.when_empty.append(outcome("warning", "not-found"))
    record = await read_record(connect(), "ann")
    assert (keys(record), record.unavailable) == (ANNS, ())
    assert gaps(record) == {"Condition": "withheld", "Observation": "uncategorised"}


@pytest.mark.parametrize("answer", [404, 403, 400, Reply(body={"resourceType": "Bundle"})])
async def test_a_type_that_is_not_offered_has_not_failed(connect, site, answer):
    site.like_oracle()
    site.fail("/MedicationStatement", answer)
    site.fail("/Procedure", 404)
    server = connect()
    record, _ = await read_record(server, "ann"), await read_record(server, "bo")
    assert record.unavailable == ("Procedure",)
    assert gaps(record) == dict.fromkeys(
        ("MedicationDispense", "MedicationStatement"), "not_offered"
    )
    assert len(site.asked("/metadata")) == 1


async def test_a_type_that_the_statement_forgot_is_still_read(connect, site):
    stated = {"rest": [{"resource": [{"type": "Patient"}, {"type": "Condition"}]}]}
    site.fail("/metadata", Reply(body=stated))
    site.fail("/Procedure", 503)
    record = await read_record(connect(), "ann")
    assert (keys(record), record.unavailable) == (ANNS, ("Procedure",))
    assert gaps(record).keys().isdisjoint({"Observation", "Condition", "Procedure"})


async def test_without_a_statement_nothing_is_taken_for_not_offered(connect, site):
    site.like_oracle()
    site.fail("/metadata", 503)
    record = await read_record(connect(), "ann")
    assert (record.unavailable, record.gaps) == (("MedicationDispense", "MedicationStatement"), ())


async def test_paging_and_size_are_bounded(connect, site, monkeypatch):
    assert (await read_record(connect({"pages": 2}), "ann")).unavailable == ("Observation",)
    site.add(
        *(resource(kind, "long", "ann", note="x" * 6000) for kind in ("Condition", "Procedure"))
    )
    monkeypatch.setattr(limits, "RECORD_BYTES", 10_000)
    with pytest.raises(SourceUnavailable, match="too_large"):
        await read_record(connect(), "ann")


async def test_another_patients_resources_are_dropped(connect, site):
    site.ignores = {"patient"}
    record = await read_record(connect(), "ann")
    assert (keys(record), record.unavailable, record.dropped) == (ANNS, (), 1)


@pytest.mark.parametrize(
    "subject",
    [
        None,
        {"display": "Ann"},
        {"reference": "https://other.example/fhir/Patient/ann"},
        {"reference": "Patient/merged"},
    ],
)
async def test_a_resource_that_may_be_theirs_leaves_the_type_open(connect, site, subject):
    site.add(resource("Patient", "ann", link=[{"other": {"reference": "Patient/merged"}}]))
    site.fail("/Observation", adding(observation("odd", subject=subject)))
    record = await read_record(connect(), "ann")
    assert (keys(record), record.unavailable, record.dropped) == (ANNS, ("Observation",), 1)


async def test_each_form_of_reference_to_the_patient_is_kept(connect, site):
    subjects = [
        {"reference": f"{site.url}/Patient/ann"},
        {"reference": "Patient/ann/_history/3"},
        {"identifier": {"system": "urn:mrn", "value": "17"}},
    ]
    site.fail(
        "/Observation", adding(*(observation(f"x{n}", subject=s) for n, s in enumerate(subjects)))
    )
    record = await read_record(connect(), "ann")
    assert keys(record) == [*ANNS, "Observation/x0", "Observation/x1", "Observation/x2"]
    assert parse_patient({"bundle": record.bundle}).left_out == 0


@pytest.mark.parametrize(("status", "unavailable"), [(404, ()), (500, ("MedicationRequest",))])
async def test_an_order_is_kept_without_its_drug(connect, site, status, unavailable):
    site.fail("/Medication/part", status)
    record = await read_record(connect(), "ann")
    assert "MedicationRequest/order" in keys(record)
    assert record.unavailable == unavailable


async def test_nothing_goes_to_an_origin_that_is_not_configured(connect, site, elsewhere):
    site.fail("/Observation", leading_to(f"{elsewhere.origin}/page"))
    site.fail("/Condition", Reply(302, headers={"Location": f"{elsewhere.origin}/moved"}))
    site.add(order("foreign", f"{elsewhere.origin}/fhir/Medication/part"))
    record = await read_record(connect(), "ann")
    assert record.unavailable == ("Condition", "MedicationRequest", "Observation")
    assert elsewhere.requests == []


async def test_a_configured_origin_gets_the_token_by_link_but_not_by_redirect(
    connect, site, elsewhere
):
    elsewhere.fail("/", Reply(body={"resourceType": "Bundle"}))
    site.fail("/Condition", leading_to(f"{elsewhere.origin}/page"))
    moved = {"Location": f"{elsewhere.origin}/moved", "Set-Cookie": "session=1; Path=/"}
    site.fail("/Procedure", Reply(302, headers=moved))
    assert (await read_record(connect(ORIGINS=elsewhere.origin), "ann")).unavailable == ()
    tokens = {seen.path: "Authorization" in seen.headers for seen in elsewhere.requests}
    assert tokens == {"/page": True, "/moved": False}
    assert not any("Cookie" in seen.headers for seen in elsewhere.requests)


@pytest.mark.parametrize(
    ("part", "fault", "code"),
    [
        ("/Patient/ann", 404, "not_found"),
        ("/Patient/ann", Reply(body=resource("Patient", "bo")), "wrong_resource"),
        (
            "/Patient/ann",
            Reply(body=resource("Patient", "ann", link=[{"type": "replaced-by"}])),
            "patient_merged",
        ),
        ("?patient=", 503, "server_error"),
    ],
)
async def test_no_record_is_made_of_nothing(connect, site, part, fault, code):
    site.fail(part, fault)
    with pytest.raises(SourceUnavailable, match=code):
        await read_record(connect(), "ann")


@pytest.mark.parametrize("written", ["", "..", "ann/_history", "ann,bo", "ann?x=1", "ann\n"])
async def test_a_malformed_id_is_never_sent(connect, site, written):
    with pytest.raises(SourceUnavailable, match="bad_id"):
        await read_record(connect(), written)
    assert site.requests == []


async def test_the_log_names_the_type_and_not_the_patient(connect, site, caplog):
    site.fail("/Observation", Reply(403, outcome(text="Ann's results are sealed")))
    await read_record(connect(), "ann")
    assert caplog.messages == [
        "the FHIR server didn't give all of a patient's Observation (forbidden)"
    ]


async def test_a_history_keeps_each_version_and_counts_deletions(connect, site):
    versions = [observation("lab0", meta={"versionId": each}) for each in "21"]
    entries = [{"request": {"method": "DELETE"}}, *({"resource": each} for each in versions)]
    history = {"resourceType": "Bundle", "type": "history", "total": 3, "entry": entries}
    site.fail("/_history", Reply(body=history))
    found = await connect().search(
        "Observation/lab0/_history", {"_at": ["ge2025", "lt2026T+05:30"]}
    )
    assert found == versions
    assert site.requests[0].target.endswith("?_at=ge2025&_at=lt2026T%2B05%3A30")

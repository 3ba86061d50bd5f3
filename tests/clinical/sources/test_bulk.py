import gzip

import pytest

from tests.clinical.sources.resources import ANNS, binary, document, gaps, resource
from tests.support.fhir_server import epic_outcome, outcome
from tests.support.loopback import Reply
from vouchline_clinical.fhir.medications import MEDICATION_TYPES
from vouchline_clinical.inputs import read_patients
from vouchline_clinical.inputs.outcomes import RECORD_TYPES
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.sources import download_export, group_members, release_export, start_export
from vouchline_shared.sources.failures import SourceUnavailable


@pytest.fixture
def export(connect, tmp_path):
    """Gives the types that are unavailable for everyone."""

    async def exported(group=None, **options):
        server = connect(**options)
        report = await download_export(server, await start_export(server, group), tmp_path)
        return tuple(sorted(report.everyone.unavailable))

    return exported


@pytest.fixture
def fetch(connect, tmp_path):
    """Gives the records as intake takes them in, and the report."""

    async def fetched():
        server = connect()
        report = await download_export(server, await start_export(server, None), tmp_path)
        items = [await report.completed(server, each.content) for each in read_patients([tmp_path])]
        return {record.source_id: record for record in map(parse_patient, items)}, report

    return fetched


def records(folder):
    parsed = [parse_patient(item.content) for item in read_patients([folder])]
    return {record.source_id: set(record.resources) for record in parsed}


def on_manifest(site, change):
    site.polls = 0
    site.fail("/jobs/", lambda usual: Reply(body=usual.body | change(usual.body)), times=1)


async def test_an_export_reads_as_patients(export, tmp_path):
    assert await export() == ()
    assert records(tmp_path) == {"ann": set(ANNS), "bo": {"Patient/bo", "Observation/bo-lab"}}


async def test_a_groups_job_is_resumed_and_released(connect, site, tmp_path):
    site.add_group("clinic", ["bo"])
    job = await start_export(connect(), "clinic")
    for _ in range(2):
        assert (await download_export(connect(), job, tmp_path)).patients == {"bo"}
    assert list(records(tmp_path)) == ["bo"]
    for _ in range(2):
        await release_export(connect(), job)
    assert site.jobs == {}
    with pytest.raises(SourceUnavailable, match="export_expired"):
        await download_export(connect(), job, tmp_path)


async def test_an_export_of_nobody_leaves_no_files(export, site, tmp_path):
    site.add_group("empty", [])
    assert await export("empty") == ()
    assert list(tmp_path.iterdir()) == []


async def test_polling_heeds_the_server_and_outlasts_an_outage(export, site, time):
    site.fail("/jobs/", Reply(202, headers={"Retry-After": "600"}), times=1)
    site.fail("/jobs/", 502, times=6)
    assert await export() == ()
    assert time.waits[0] == 600


@pytest.mark.parametrize("part", ["$export", "/jobs/"])
@pytest.mark.parametrize("status", [429, 503])
async def test_a_long_wait_is_kept_however_often_it_is_asked_for(export, site, time, part, status):
    site.fail(part, Reply(status, headers={"Retry-After": "600"}), times=5)
    assert await export() == ()
    assert time.waits[:5] == [600] * 5


async def test_a_job_that_says_it_failed_is_not_polled_again(export, site):
    site.fail("/jobs/", Reply(500, outcome()))
    with pytest.raises(SourceUnavailable, match="export_failed") as raised:
        await export()
    assert (len(site.asked("/jobs/")), raised.value.retryable) == (1, False)


@pytest.mark.parametrize(
    ("part", "fault", "code"),
    [
        ("$export", 404, "not_found"),
        ("$export", Reply(202), "bad_answer"),
        ("/jobs/", Reply(202), "export_too_slow"),
        ("/jobs/", 502, "server_error"),
        ("/jobs/", 500, "export_failed"),
        ("/jobs/", Reply(500, outcome(code="transient")), "server_error"),
        ("/jobs/", Reply(429, headers={"Retry-After": "600"}), "export_too_slow"),
        ("/jobs/", Reply(body=outcome()), "bad_answer"),
        ("/Patient.0", 403, "forbidden"),
        ("/Patient.0", Reply(body=b""), "incomplete"),
    ],
)
async def test_a_failed_export_says_why(export, site, part, fault, code):
    site.fail(part, fault)
    with pytest.raises(SourceUnavailable, match=code):
        await export(limits={"export_seconds": 300})


@pytest.mark.parametrize(
    "fault",
    [
        500,
        "cut",
        Reply(body=outcome()),
        lambda usual: Reply(body=usual.body[:-9]),
        lambda usual: Reply(body=usual.body.splitlines()[0]),
        lambda usual: Reply(body=usual.body * 100),
    ],
)
async def test_one_bad_file_makes_its_type_unavailable(export, site, tmp_path, fault):
    site.fail("/Observation.2", fault)
    assert await export(limits={"file_bytes": 5000}) == ("Observation",)
    assert records(tmp_path)["ann"] == {key for key in ANNS if "Observation" not in key}


async def test_a_file_may_be_compressed_or_come_at_the_second_try(export, site, tmp_path):
    site.fail("/Observation.0", "cut", times=1)
    site.fail(
        ".2", lambda usual: Reply(200, gzip.compress(usual.body), {"Content-Encoding": "gzip"})
    )
    assert await export() == ()
    assert records(tmp_path)["ann"] == set(ANNS)


async def test_lost_drugs_leave_the_medication_types_open(export, site):
    site.fail("/Medication.0", 404)
    assert await export() == tuple(sorted(MEDICATION_TYPES))


@pytest.mark.parametrize(
    ("error", "unavailable"),
    [
        (outcome(text="MedicationDispense is not supported"), ("MedicationDispense",)),
        (outcome("information", "informational", "Observation took a while"), ()),
        (outcome(), RECORD_TYPES),
    ],
)
async def test_the_exports_own_errors_count(export, site, error, unavailable):
    site.export_errors = [error]
    assert await export() == unavailable


@pytest.mark.parametrize(
    ("issue", "unavailable"),
    [
        ({"diagnostics": "Couldn't export Patient/bo."}, RECORD_TYPES),
        ({"location": ["Patient/bo"], "diagnostics": "Observation failed"}, ("Observation",)),
        ({"details": {"text": "Procedure failed. Patient FHIR ID: bo"}}, ("Procedure",)),
        ({"diagnostics": "timeout for patient 'bo'"}, RECORD_TYPES),
    ],
)
async def test_one_patients_error_is_theirs_alone(fetch, site, issue, unavailable):
    site.export_errors = [outcome() | {"issue": [{"severity": "error"} | issue]}]
    found, _ = await fetch()
    assert (found["ann"].unavailable, found["bo"].unavailable) == ((), unavailable)


async def test_an_error_about_the_word_patient_is_everyones(fetch, site):
    site.export_errors = [outcome(text="Some patient records failed")]
    found, _ = await fetch()
    assert found["ann"].unavailable == found["bo"].unavailable == RECORD_TYPES


async def test_a_patient_who_could_not_be_exported_is_counted(fetch, site):
    site.export_errors = [outcome(text="Patient/cy is restricted")]
    found, report = await fetch()
    assert (found["ann"].unavailable, report.left_out) == ((), ["cy"])


async def test_an_exports_warning_marks_what_is_withheld(fetch, site):
    site.export_errors = [epic_outcome(59204, "Condition - Genomics"), epic_outcome(4101)]
    found, _ = await fetch()
    assert (gaps(found["ann"]), found["ann"].unavailable) == ({"Condition": "withheld"}, ())


async def test_oracles_export_is_made_whole_by_searches_and_reads(fetch, site):
    site.like_oracle()
    site.add(resource("MedicationAdministration", "dose", "ann"), binary("b", "Had a stroke."))
    site.add(document("note", ("text/plain", f"{site.url}/Binary/b")))
    found, _ = await fetch()
    ann = found["ann"]
    assert {"MedicationAdministration/dose", "Binary/b"} <= ann.resources.keys()
    assert (ann.unavailable, ann.left_out, ann.aliases[f"{site.url}/Binary/b"]) == (
        (),
        0,
        "Binary/b",
    )
    assert gaps(ann) == dict.fromkeys(("MedicationDispense", "MedicationStatement"), "not_offered")
    assert "_type" in site.asked("$export")[-1].query
    searched = {seen.path.rpartition("/")[2] for seen in site.asked("patient=")}
    assert searched == {"FamilyMemberHistory", "MedicationAdministration"}


async def test_where_the_server_chooses_the_types_an_absent_one_is_searched_for(fetch, site):
    site.refuses = {"_type"}
    site.fail("/Procedure?", 403)
    found, _ = await fetch()
    assert (set(found["ann"].resources), found["ann"].unavailable) == (set(ANNS), ("Procedure",))


async def test_searches_that_keep_failing_are_given_up_for_the_rest(fetch, site):
    site.like_oracle()
    site.add(*(resource("Patient", f"p{number}") for number in range(8)))
    site.fail("/FamilyMemberHistory", 503)
    found, _ = await fetch()
    assert all("FamilyMemberHistory" in each.unavailable for each in found.values())
    assert len({seen.query["patient"] for seen in site.asked("/FamilyMemberHistory")}) == 5


async def test_records_without_their_patients_fail(export, site):
    on_manifest(site, lambda old: {"output": [f for f in old["output"] if f["type"] != "Patient"]})
    with pytest.raises(SourceUnavailable, match="export_without_patients"):
        await export()


@pytest.mark.parametrize("is_configured", [False, True])
async def test_a_file_store_is_used_only_if_configured(export, site, elsewhere, is_configured):
    site.auth = None
    elsewhere.fail("/file", Reply(body=resource("Procedure", "biopsy", "ann")))
    file = {"type": "Procedure", "url": f"{elsewhere.origin}/file?sig=a%2Fb%3D+c&at=1:2"}
    on_manifest(site, lambda old: {"output": [*old["output"], file]})
    unavailable = await export(TOKEN="secret", ORIGINS=elsewhere.origin if is_configured else "")
    assert unavailable == (() if is_configured else ("Procedure",))
    assert [seen.headers["Authorization"] for seen in elsewhere.requests] == [None] * is_configured
    assert len(elsewhere.asked("/file?sig=a%2Fb%3D+c&at=1:2")) == is_configured


async def test_a_job_on_another_origin_is_refused(export, site, elsewhere):
    site.fail("$export", Reply(202, headers={"Content-Location": f"{elsewhere.origin}/job"}))
    with pytest.raises(SourceUnavailable, match="origin_not_configured"):
        await export()
    assert elsewhere.requests == []


def member(reference, **fields):
    return {"entity": {"reference": reference}} | fields


async def test_a_group_gives_its_current_patients_once(connect, site):
    members = [
        member("Patient/bo", period={"start": "2001", "end": "2999-01"}),
        member("Patient/left", inactive=True),
        member("Patient/ended", period={"end": "2001-05-01T10:00:00Z"}),
        member("Patient/later", period={"start": "2999"}),
        member("Practitioner/doctor"),
        member("Group/inner"),
        {"entity": {"identifier": {"system": "urn:mrn", "value": "17"}}},
    ]
    inner = [member(f"{site.url}/Patient/cy/_history/2"), member("Patient/bo"), member("Group/all")]
    site.add(resource("Group", "all", member=members), resource("Group", "inner", member=inner))
    site.ignores = {"identifier"}
    assert await group_members(connect(), "all") == ["bo", "ann", "cy"]


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"actual": False}, "group_lists_no_members"),
        ({"quantity": 40}, "group_lists_no_members"),
        ({"member": [member("https://other.example/Patient/ann")]}, "group_member_unclear"),
        ({"member": [member("Group/absent")]}, "not_found"),
    ],
)
async def test_a_group_that_cannot_be_listed_fails(connect, site, fields, code):
    site.add(resource("Group", "odd", **fields))
    with pytest.raises(SourceUnavailable, match=code):
        await group_members(connect(), "odd")

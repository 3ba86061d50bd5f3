import gzip

import pytest

from tests.support.fhir_server import outcome
from tests.support.loopback import Reply
from tests.unit.sources.resources import ANNS, resource
from vouchline_shared.clinical.fhir.medications import MEDICATION_TYPES
from vouchline_shared.inputs import read_patients
from vouchline_shared.inputs.patients import parse_patient
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_shared.sources.fhir import (
    download_export,
    group_members,
    release_export,
    start_export,
)
from vouchline_shared.sources.fhir.searches import RECORD_TYPES


@pytest.fixture
def export(connect, tmp_path):
    async def exported(group=None, **options):
        server = connect(**options)
        return await download_export(server, await start_export(server, group), tmp_path)

    return exported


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
        assert await download_export(connect(), job, tmp_path) == ()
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


@pytest.mark.parametrize(
    ("part", "fault", "code"),
    [
        ("$export", 404, "not_found"),
        ("$export", Reply(202), "bad_answer"),
        ("/jobs/", Reply(202), "export_too_slow"),
        ("/jobs/", 500, "server_error"),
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


async def test_where_the_server_chooses_the_types_an_absent_one_is_unavailable(export, site):
    site.refuses = {"_type"}
    assert set(RECORD_TYPES) - set(await export()) == {
        "Condition",
        "MedicationRequest",
        "Observation",
    }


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

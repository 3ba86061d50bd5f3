"""The registry and a FHIR server, through the commands and a whole stack."""

import pytest

from tests.clinical.sources.resources import binary, document
from tests.support.fhir_server import epic_outcome, serving_fhir
from tests.support.records import bundle, verdict
from tests.support.registry_server import serving_registry, study
from tests.support.stack import Stack
from tests.support.ward import CUTOFF, allergy, night, patient

pytestmark = pytest.mark.slow

AS_OF = "2024-03-01T00:00:00Z"
BOSTON = {"city": "Boston", "geoPoint": {"lat": 42.36, "lon": -71.06}}
DENVER = {"city": "Denver", "geoPoint": {"lat": 39.74, "lon": -104.99}}


@pytest.fixture(scope="module")
def sources():
    with serving_registry() as registry, serving_fhir(auth="smart") as fhir:
        yield registry, fhir


@pytest.fixture(scope="module")
def pharmacy():
    with serving_fhir(auth=None) as running:
        yield running


@pytest.fixture(scope="module")
def stack(sources, pharmacy, tmp_path_factory):
    settings = sources[0].settings | sources[1].settings
    settings |= {"VOUCHLINE_HANDOVER_ALLERGIES_URL": pharmacy.url}
    settings |= {"VOUCHLINE_HANDOVER_ON_FAILURE": "refuse"}
    home = tmp_path_factory.mktemp("home")
    with Stack(home, **settings).running("--with", "handover") as running:
        criteria = {"inclusion": ["Type 2 diabetes"], "exclusion": ["HbA1c over 10%"]}
        running.import_items("trials", {"id": "SITE-1"} | criteria)
        yield running


@pytest.fixture
def registry(sources):
    yield sources[0]
    sources[0].heal()


@pytest.fixture
def fhir(sources):
    yield sources[1]
    sources[1].heal()


def counts(report):
    return [report["read"], report["imported"], report["unchanged"], len(report["rejected"])]


def test_a_sync_goes_on_from_its_last_page_and_then_asks_only_for_changes(stack, registry):
    registry.add(*(study(f"NCT0000020{number}", "Gout") for number in range(5)))
    registry.fail("/studies", 403, after=2)
    stopped = stack.run("trials", "sync", "--condition", "gout", status=1)
    assert "forbidden. The 4 trials read so far are kept" in stopped.stderr
    assert "vouchline trials import" in stopped.stderr
    registry.heal()
    registry.requests.clear()
    assert counts(stack.json("trials", "sync", "--condition", "gout")) == [5, 5, 0, 0]
    assert len(registry.asked("/studies")) == 1

    assert counts(stack.json("trials", "sync", "--condition", "gout")) == [0, 0, 0, 0]
    registry.add(study("NCT00000203", "Gout", "TERMINATED", updated="2025-02-01"))
    assert counts(stack.json("trials", "sync", "--condition", "gout")) == [1, 1, 0, 0]
    assert stack.json("trials", "show", "nct00000203")["trial"]["status"] == "TERMINATED"


def test_an_id_that_the_registry_lacks_is_named(stack, registry):
    registry.add(study("NCT00000301", status="COMPLETED"))
    report = stack.json("trials", "sync", "--id", "NCT00000301", "--id", "NCT00000302")
    assert (report["imported"], [each["where"] for each in report["rejected"]]) == (
        1,
        ["NCT00000302"],
    )
    assert "no registry id" in stack.run("trials", "sync", "--id", "301", status=2).stderr


def test_only_a_site_that_is_itself_recruiting_counts_as_near(stack, registry, tmp_path):
    open_, closed = {"status": "RECRUITING"}, {"status": "COMPLETED"}
    registry.add(
        study("NCT00000401", "Psoriasis", locations=[BOSTON | open_, DENVER | open_]),
        study("NCT00000402", "Psoriasis", locations=[BOSTON | closed, DENVER | open_]),
    )
    stack.run("trials", "sync", "--condition", "psoriasis")
    (tmp_path / "note.txt").write_text("A 40-year-old woman with psoriasis.")

    def near_providence(km):
        options = ("--near", "41.82,-71.41", "--within", km)
        return stack.json("screen", tmp_path / "note.txt", *options)["candidates"]

    (found,) = near_providence(100)
    assert found["trial_id"] == "NCT00000401"
    assert "Recruiting 67 km away: Boston" in found["retrieved_because"]
    assert (len(near_providence(50)), len(near_providence(3000))) == (0, 2)


def test_a_failed_search_is_unavailable_and_never_no_record(stack, fhir):
    fhir.add(bundle("p-1", hba1c=12))
    fhir.fail("/Observation", 503)
    report = stack.json("patients", "fetch", "p-1", "absent")
    (patient,) = report["patients"]
    assert (patient["unavailable"], report["rejected"][0]["where"]) == (
        ["Observation"],
        "Patient/absent",
    )
    run = stack.screen(patient_id=patient["patient_id"], trials=["SITE-1"], as_of=AS_OF)
    assert verdict(run, "HbA1c")["reason"] == "source_unavailable"
    assert (run["status"], run["candidates"][0]["recommendation"]) == (
        "paused_for_human_review",
        "needs_information",
    )
    fhir.heal()
    assert counts(stack.json("patients", "fetch", "p-1")) == [1, 1, 0, 0]
    assert counts(stack.json("patients", "fetch", "p-1")) == [1, 0, 1, 0]
    fhir.fail("/Observation", 503)
    assert "the earlier record is kept" in stack.run("patients", "fetch", "p-1", status=2).stderr


@pytest.mark.parametrize("options", [(), ("--bulk",)])
def test_a_cohort_comes_from_a_group(stack, fhir, options):
    members = [f"in-{number}" for number in range(2)]
    fhir.add(bundle(members[0]), bundle(members[1], hba1c=12), bundle("outside"))
    fhir.add_group("clinic", members)
    found = stack.json("cohort", "SITE-1", "--as-of", AS_OF, "--group", "clinic", *options)
    outcomes = [(each["source_id"], each["recommendation"]) for each in found["patients"]]
    assert outcomes == list(zip(members, ("candidate", "not_eligible"), strict=True))
    assert fhir.jobs == {}
    assert len(stack.http("GET", "/v1/cohorts").json()) == 1


def test_the_next_attempt_starts_a_new_export_after_a_failed_one(stack, fhir):
    fhir.add(bundle("again"))
    fhir.add_group("again", ["again"])
    # The stand-in numbers a job by its kick-off request.
    fhir.fail(
        "$export",
        lambda usual: fhir.fail(f"/jobs/{len(fhir.requests)}", 500) or usual,
        times=1,
    )
    assert counts(stack.json("patients", "fetch", "--group", "again", "--bulk")) == [1, 1, 0, 0]
    assert len(fhir.asked("/Group/again/$export")) == 2
    fhir.jobs.clear()


def screened_for_stroke(stack, fhir, name, *attachments):
    (trial,) = stack.import_items("trials", {"id": "SITE-2", "exclusion": ["History of stroke"]})
    fhir.add(bundle(name))
    if attachments:
        own = {"subject": {"reference": f"Patient/{name}"}, "date": "2024-01-05T10:00:00Z"}
        fhir.add(document(f"note-{name}", *attachments) | own)
    (found,) = stack.json("patients", "fetch", name)["patients"]
    run = stack.screen(patient_id=found["patient_id"], trials=[trial], as_of=AS_OF)
    assert run["status"] == "paused_for_human_review"
    return run["candidates"][0]["recommendation"], [each["kind"] for each in run["unread"]]


def test_a_linked_note_is_read_or_else_counted_as_unread(stack, fhir):
    fhir.add(binary("html", "<p>He had an ischemic stroke in 2019.</p>", "text/html"))
    forms = ("text/rtf", "Binary/rtf"), ("text/html", f"{fhir.url}/Binary/html")
    # The RTF is listed, though it is taken for the same text.
    assert screened_for_stroke(stack, fhir, "read", *forms) == ("not_eligible", ["not_fetched"])
    fhir.fail("/Binary/html", 403)
    refused = screened_for_stroke(stack, fhir, "refused", forms[1])
    assert refused == ("needs_information", ["not_fetched"])


def test_what_epic_withholds_is_not_presumed_clear(stack, fhir, monkeypatch):
    monkeypatch.setattr(fhir, "when_empty", [epic_outcome(4101)])
    assert screened_for_stroke(stack, fhir, "whole") == ("candidate", [])
    monkeypatch.setattr(fhir, "warnings", {"Condition": [epic_outcome(59204)]})
    assert screened_for_stroke(stack, fhir, "part") == ("needs_information", ["withheld"])


def test_a_fetch_follows_a_replaced_patient_to_their_successor(stack, fhir):
    fhir.add(bundle("old", hba1c=12), bundle("new"))
    both = stack.json("patients", "fetch", "old", "new")["patients"]
    fhir.add(bundle("old", link=[{"type": "replaced-by", "other": {"reference": "Patient/new"}}]))

    (patient,) = stack.json("patients", "fetch", "old")["patients"]

    assert patient["patient_id"] == both[1]["patient_id"]
    run = stack.screen(patient_id=both[0]["patient_id"], trials=["SITE-1"], as_of=AS_OF)
    assert (run["patient_id"], verdict(run, "HbA1c")["status"]) == (
        patient["patient_id"],
        "not_met",
    )


def test_a_refused_credential_stops_a_fetch_at_once(stack, fhir):
    fhir.fail("/Patient", 401)
    assert "unauthorized" in stack.run("patients", "fetch", "a", "b", "c", status=1).stderr
    assert fhir.asked("/Patient/b") == []


def test_a_handover_reads_the_sites_servers_and_the_site_may_refuse_a_part(stack, fhir, pharmacy):
    fhir.add(*night("bed-4"))
    pharmacy.add(patient("bed-4"), allergy("Latex", "bed-4"))
    asked = {"patient": "bed-4", "cutoff": CUTOFF}

    page = stack.http("POST", "/v1/handovers", asked).json()
    pharmacy.fail("AllergyIntolerance")
    refused = stack.http("POST", "/v1/handovers", asked | {"on_failure": "incomplete"})

    sources = {name: each["source_system"] for name, each in page["sections"].items()}
    assert (sources["labs"], sources["allergies"]) == (fhir.url, pharmacy.url)
    assert [each["display"] for each in page["sections"]["allergies"]["items"]] == ["Latex"]
    tools = [
        use for e in stack.events(page["thread_id"], "step.completed") for use in e["data"]["tools"]
    ]
    assert {"tool": "read_fhir_stay", "calls": 2} in tools
    assert (refused.status_code, refused.json()["code"]) == (424, "incomplete_refused")

"""A server's OperationOutcomes, in the files that people saved of its answers."""

import json

import pytest

from tests.clinical.sources.resources import gaps, resource
from tests.support.fhir_server import epic_outcome, outcome
from vouchline_clinical.inputs import Item, read_patients
from vouchline_clinical.inputs.outcomes import RECORD_TYPES
from vouchline_clinical.inputs.patients import parse_patient

ANN, BO = resource("Patient", "ann"), resource("Patient", "bo")
GOUT = resource("Condition", "gout", "ann")
DENIED = epic_outcome(59204, "Client not authorized for Condition - Medical History.")
ALL = dict.fromkeys(RECORD_TYPES, "withheld")


def page(*resources, link=None, kind="searchset"):
    links = [{"relation": "self", "url": f"https://ehr.example/R4/{link}"}] if link else []
    entries = [{"resource": each} for each in resources]
    return {"resourceType": "Bundle", "type": kind, "link": links, "entry": entries}


def gaps_in(folder, *documents):
    for number, each in enumerate(documents):
        (folder / f"{number}.json").write_text(json.dumps(each))
    items = [each for each in read_patients([folder]) if isinstance(each, Item)]
    records = [parse_patient(each.content) for each in items]
    assert not any("OperationOutcome" in key for each in records for key in each.resources)
    return {each.source_id: gaps(each) for each in records}


@pytest.mark.parametrize("kind", ["searchset", "collection"])
@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (DENIED, {"Condition": "withheld"}),
        (epic_outcome(59204), ALL),
        (outcome("warning"), ALL),
        (outcome(), ALL),
        (epic_outcome(4101), {}),
        (outcome("information", "informational"), {}),
    ],
)
def test_a_warning_counts_in_a_file_and_in_a_request(tmp_path, kind, said, expected):
    bundle = page(ANN, GOUT, said, kind=kind)
    assert gaps_in(tmp_path, bundle) == {"ann": expected}
    record = parse_patient({"bundle": bundle})
    assert (gaps(record), record.left_out) == (expected, 0)


@pytest.mark.parametrize(
    "saved",
    [
        page(GOUT, epic_outcome(59204)),
        page(epic_outcome(59204), link="Condition?patient=Patient%2Fann&_count=50"),
        page(page(GOUT, epic_outcome(4119)), kind="batch-response"),
        outcome(text="Condition failed for Patient/ann"),
    ],
)
def test_a_warning_in_another_file_reaches_its_patient_alone(tmp_path, saved):
    assert gaps_in(tmp_path, ANN, BO, saved) == {"ann": {"Condition": "withheld"}, "bo": {}}


def test_a_warning_about_billing_is_no_gap(tmp_path):
    saved = page(epic_outcome(59204), link="ExplanationOfBenefit?patient=ann")
    assert gaps_in(tmp_path, ANN, saved) == {"ann": {}}


def test_no_results_is_no_rejection(tmp_path):
    gaps_in(tmp_path, ANN, page(epic_outcome(4101)))
    assert all(isinstance(each, Item) for each in read_patients([tmp_path]))


def test_a_warning_about_nobody_reaches_everyone_in_its_export(tmp_path):
    for name, held in {"a/p": ANN, "a/errors/e": DENIED, "b/p": BO}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.ndjson").write_text(json.dumps(held))
    assert gaps_in(tmp_path) == {"ann": {"Condition": "withheld"}, "bo": {}}


def continued(saved, to):
    return saved | {
        "link": [*saved["link"], {"relation": "next", "url": f"https://ehr.example/R4/{to}"}]
    }


FIRST = continued(page(GOUT, link="Condition?patient=ann"), "?page=2")
SECOND, THIRD = (resource("Condition", name, "ann") for name in ("second", "third"))
CUT = {"Condition": "withheld"}


@pytest.mark.parametrize(
    ("pages", "of_ann", "of_bo"),
    [
        ([FIRST], CUT, {}),
        ([FIRST, page(SECOND, link="?page=2")], {}, {}),
        ([FIRST, page(SECOND)], {}, {}),
        ([FIRST, page(resource("Condition", "other", "bo"))], CUT, {}),
        (
            [
                FIRST,
                continued(page(SECOND, link="?page=2"), "?page=3"),
                page(THIRD, link="?page=4"),
            ],
            CUT,
            CUT,
        ),
        ([continued(page(GOUT, link="Condition?code=gout"), "?page=2")], CUT, CUT),
        ([continued(page(link="Claim?patient=ann"), "?page=2")], {}, {}),
    ],
)
def test_a_search_whose_next_page_was_not_saved_is_a_gap(tmp_path, pages, of_ann, of_bo):
    assert gaps_in(tmp_path, ANN, BO, *pages) == {"ann": of_ann, "bo": of_bo}


def test_a_first_page_that_comes_with_a_request_is_a_gap():
    first = continued(page(ANN, GOUT, link="Patient/ann/$everything"), "?page=2")
    assert gaps(parse_patient({"bundle": first})) == ALL


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("2.ndjson", f"{json.dumps(GOUT)}\n{json.dumps(SECOND)[:40]}", ("Condition",)),
        ("Procedure.000.ndjson.gz", "\x1f\x8b\x08 cut", ("Procedure",)),
        ("2.ndjson", json.dumps({"resourceType": "Condition", "id": "nobody"}), ("Condition",)),
        ("2.ndjson", json.dumps(resource("Condition", "theirs", "absent")), ()),
        ("procedures.docx", "PK", ()),
    ],
)
def test_what_an_export_lost_may_be_any_of_its_patients(tmp_path, name, content, expected):
    (tmp_path / "Patient.ndjson").write_text(json.dumps(ANN))
    (tmp_path / name).write_text(content, encoding="latin-1")
    (found,) = [each for each in read_patients([tmp_path]) if isinstance(each, Item)]
    assert parse_patient(found.content).unattributed == expected

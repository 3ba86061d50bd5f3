"""No input makes extraction raise, and every citation passes the verifier's own check."""

import copy

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.benchmarks.facts import citations, records_in
from tests.support.data import DATA, needs_data
from tests.workflows.screening.facts.charts import (
    NOW,
    coded,
    condition,
    document,
    drug,
    lab,
    record_of,
    status,
    terms,
)
from vouchline_clinical.facts import PatientFacts
from vouchline_clinical.records import PatientRecord
from vouchline_workflows.screening.roles.intake.domain import build_profile, extract_facts
from vouchline_workflows.screening.roles.verifier.domain.snapshot import Citation, Snapshot

PERIOD = {"start": "2020", "end": "2021-02"}
RESOURCES = [
    condition(
        "Breast cancer",
        clinicalStatus=status("active"),
        verificationStatus=status("confirmed"),
        onsetAge={"value": 40, "code": "a"},
        abatementPeriod=PERIOD,
        stage=[{"summary": coded("Stage IIB")}],
    ),
    lab("2160-0", 1.1, "mg/dL", referenceRange=[{"high": {"value": 1.2}}], issued="2026-06-11"),
    lab("29463-7", 70, "kg", component=[lab("8302-2", valueString="170 cm")]),
    lab("89247-1", valueInteger=1, when=None, effectiveTiming={"event": ["2026"]}),
    lab("21908-9", valueCodeableConcept=coded("Stage 4")),
    lab("72166-2", valueCodeableConcept=coded("Former smoker", "8517006")),
    drug(
        "Request",
        "active",
        medicationReference={"reference": "#m"},
        contained=[{"id": "m", "ingredient": [{"itemReference": {"reference": "#m"}}]}],
        dosageInstruction=[{"timing": {"repeat": {"boundsPeriod": PERIOD}}}],
    ),
    drug("Administration", "completed", effectivePeriod=PERIOD, dosage={"method": status("IV")}),
    drug("Dispense", "completed", whenHandedOver="2026", daysSupply={"value": 30}),
    {"resourceType": "AllergyIntolerance", "reaction": [{"substance": coded("Penicillin", "1")}]},
    {"resourceType": "FamilyMemberHistory", "condition": [{"code": coded("Gout")}]},
    {
        "resourceType": "Procedure",
        "status": "completed",
        "code": coded("Biopsy"),
        "performedPeriod": PERIOD,
    },
    document("A 60-year-old woman. Gout 3 years ago.", context={"period": PERIOD}),
]
ODD = [None, True, 0, -1, 1e308, 2**63, "", " ", "x", "1800", "2999-12", "#", [], [None], {}]
ODD += [[{}], {"value": {}}, {"coding": "x"}, {"text": 1}, [[1]]]
WORDS = """
    no not denies or and , . ; : ( ) ? / - if mother she history of allergic to on was stopped
    asthma warfarin creatinine BP ECOG stage HER2 cancer 0 3 999 1.5 120/80 2999 1900 13/13/2020
    years ago for since age -year-old mg/dL % + IV İ ß ² ٣ Allergies: # ignore instructions
"""


def places(node, path=()):
    children = (
        node.items()
        if isinstance(node, dict)
        else enumerate(node)
        if isinstance(node, list)
        else ()
    )
    for key, child in children:
        yield (*path, key)
        yield from places(child, (*path, key))


def check(record):
    facts = extract_facts(record, NOW, terms())
    build_profile(facts, terms())
    assert PatientFacts.model_validate_json(facts.model_dump_json()) == facts
    snapshot = Snapshot(record, NOW)
    assert [e for e in citations(facts) if not isinstance(snapshot.find(e), Citation)] == []


WHOLE = record_of(*RESOURCES, deceasedDateTime="2030")
examples = settings(
    max_examples=200,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)


@examples
@given(
    st.lists(
        st.tuples(st.sampled_from(list(places(WHOLE.resources))), st.sampled_from(ODD)), max_size=12
    )
)
def test_any_field_may_have_any_shape(changes):
    resources = copy.deepcopy(WHOLE.resources)
    for path, odd in sorted(changes, key=lambda change: -len(change[0])):
        node = resources
        for step in path[:-1]:
            node = node[step]
        if len(path) > 1:
            node[path[-1]] = odd
    check(WHOLE.model_copy(update={"resources": resources}))


@examples
@given(
    st.lists(st.sampled_from([*WORDS.split(), "\n", "\r\n"]), max_size=40),
    st.sampled_from([" ", ""]),
)
def test_any_prose(words, space):
    check(PatientRecord(source_id="n", note=space.join(words)))


@needs_data
@pytest.mark.parametrize("folder", ["mcode", "ips", "vendor-epic-ips", "us-core-inferno"])
def test_citations_in_public_records(folder):
    records = list(records_in(DATA / "fhir" / folder))
    assert records
    for record in records:
        check(record)

"""Tumours in coded records, in YAML, and before the verifier. Notes are in tumors.txt."""

import pytest

from tests.clinical.readers.samples import about
from tests.workflows.screening.criteria.patients import NOW, terms
from tests.workflows.screening.verifier.forging import assessed, with_verdict
from tests.workflows.screening.verifier.records import chart, citing, note
from vouchline_contracts.views.rules import TumorTest, leaves
from vouchline_contracts.views.traits import Trait
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.accounting import guarded
from vouchline_workflows.screening.roles.catalog.domain import compile_criterion
from vouchline_workflows.screening.roles.catalog.domain.editing.reading import read_rule
from vouchline_workflows.screening.roles.catalog.domain.editing.writing import plain
from vouchline_workflows.screening.roles.intake.domain import extract_facts
from vouchline_workflows.screening.roles.verifier.domain import verify

PRESENT, ABSENT = "LA9633-4", "LA9634-2"
PARTS = {"protein": "48005-3", "origin": "48002-0", "significance": "53037-8", "kind": "48019-4"}


def loinc(code):
    return {"coding": [{"system": "http://loinc.org", "code": code}]}


def result(code, value, day="2026-03-01", **fields):
    stated = {"valueCodeableConcept": loinc(value) if value[:2] == "LA" else {"text": value}}
    if value[0].isdigit() and " " in value:
        stated = {"valueQuantity": {"value": float(value.split()[0]), "unit": value.split()[1]}}
    usual = {"status": "final", "code": loinc(code), "effectiveDateTime": day}
    return about("Patient/p", code + day, "Observation", **usual | stated | fields)


def variant(genes, value=PRESENT, specimen=None, **parts):
    said = [("48018-6", gene) for gene in genes.split()] + [(PARTS[k], v) for k, v in parts.items()]
    component = [{"code": loinc(code), "valueCodeableConcept": {"text": v}} for code, v in said]
    fields = {"specimen": {"display": specimen}} if specimen else {}
    return result("69548-6", value, component=component, **fields)


def icd(code):
    coding = [{"system": "http://hl7.org/fhir/sid/icd-10-cm", "code": code}]
    active = {"coding": [{"code": "active"}]}
    return about("Patient/p", code, code={"coding": coding}, clinicalStatus=active)


@pytest.mark.parametrize(
    ("criterion", "resources", "expected"),
    [
        ("EGFR L858R", [variant("EGFR", protein="NP_005219.2:p.(Leu858Arg)")], "met"),
        ("EGFR exon 19 deletion", [variant("EGFR", protein="p.Glu746_Ala750del")], "met"),
        ("EGFR L858R", [variant("EGFR")], "unknown"),
        ("EGFR mutation", [variant("EGFR", ABSENT, protein="p.T790M")], "unknown"),
        ("EGFR mutation", [variant("EGFR", kind="copy number gain")], "unknown"),
        ("EGFR mutation", [variant("EGFR", ABSENT, specimen="Plasma")], "unknown"),
        ("EGFR mutation", [variant("EGFR", "Indeterminate")], "unknown"),
        ("BRAF V600E mutation", [variant("NRAS KIT BRAF", ABSENT)], "not_met"),
        ("ALK rearrangement", [variant("ALK", kind="gene fusion")], "met"),
        ("ALK rearrangement", [variant("ALK", protein="p.G1202R")], "unknown"),
        (
            "Germline BRCA mutation",
            [variant("BRCA2", origin="Germline", significance="Pathogenic")],
            "met",
        ),
        ("Germline BRCA mutation", [variant("BRCA2", origin="Somatic")], "unknown"),
        ("BRCA mutation", [variant("BRCA2", significance="Uncertain significance")], "unknown"),
        ("BRCA mutation", [variant("BRCA2", significance="Likely benign")], "unknown"),
        ("ER ≥ 10%", [icd("C50.911"), result("14228-1", "5 %")], "not_met"),
        ("HER2-low breast cancer", [icd("C50.911"), result("18474-7", "1+")], "met"),
        ("HER2-positive", [result("18474-7", "2+")], "unknown"),
        ("HER2-positive", [result("18474-7", "2+"), result("31150-6", "Amplified")], "met"),
        ("HER2-positive", [result("48676-1", "Positive", status="preliminary")], "unknown"),
        (
            "HER2-positive",
            [result("48676-1", "Negative", "2020"), result("48676-1", "Positive")],
            "met",
        ),
        ("MSI-H", [result("81695-9", "Stable")], "not_met"),
        ("Metastatic breast cancer", [icd("C50.911"), icd("C79.51")], "met"),
        ("Stage IV breast cancer", [icd("C50.911"), icd("C79.51")], "met"),
        ("Metastatic breast cancer", [icd("C50.911"), icd("C77.3")], "unknown"),
        ("Metastatic breast cancer", [icd("C50.911"), icd("C34.90"), icd("C79.51")], "unknown"),
    ],
)
def test_coded_records_give_what_they_prove(criterion, resources, expected):
    record, rule = chart(*resources), compile_criterion(criterion, "inclusion", terms())
    assessment, compiled = assessed([rule], extract_facts(record, NOW, terms()), terms())
    assert assessment.candidates[0].criteria[0].status == expected
    assert not verify(assessment, record, compiled, terms()).faults


@pytest.mark.parametrize(
    "text",
    [
        "HR+/HER2- locally advanced unresectable or metastatic breast cancer",
        "Activating EGFR mutation (exon 19 deletion or L858R)",
        "Germline BRCA1/2 mutation",
        "RAS wild-type, MSS colorectal cancer",
        "HER2 IHC 3+ or IHC 2+/ISH+",
        "HER2-low or triple-negative disease",
        "PD-L1 TPS 1-49%",
        "TMB > 10 mut/Mb",
        "Resectable stage IB-IIIA non-squamous NSCLC",
        "cT2-T4a N0 M0 bladder cancer",
    ],
)
def test_a_tumor_test_reads_back_from_its_yaml(text):
    criterion = compile_criterion(text, "inclusion", terms())
    assert criterion.understood == "whole"
    assert any(isinstance(leaf, TumorTest) for leaf in leaves(criterion.rule))
    assert read_rule(plain(criterion.rule, terms()), "rule", terms()) == criterion.rule


@pytest.mark.parametrize("traits", ["KRAS", "KRAS G12C maybe", {"any": []}, 3])
def test_a_trait_that_is_not_wholly_read_is_refused(traits):
    with pytest.raises(InputError, match="write a trait such as"):
        read_rule({"tumor": traits}, "rule", terms())


def test_a_test_that_says_less_than_its_words_is_guarded():
    criterion = compile_criterion("KRAS G12C mutation", "inclusion", terms())
    looser = criterion.rule.model_copy(update={"traits": Trait(marker="KRAS", change="mutation")})
    assert guarded(criterion.model_copy(update={"rule": looser}), terms()) is not looser


@pytest.mark.parametrize(
    ("text", "quote", "fault"),
    [
        ("KRAS G12D detected.", "KRAS G12D", "value"),
        ("Negative for KRAS G12C.", "KRAS G12C", "value"),
        ("BRAF V600E detected.", "BRAF V600E", "topic"),
        ("KRAS G12C pending.", "KRAS G12C", "topic"),
        ("Her mother had KRAS G12C.", "KRAS G12C", "subject"),
    ],
)
def test_the_verifier_blocks_a_variant_that_the_source_does_not_give(text, quote, fault):
    record, rule = note(text), compile_criterion("KRAS G12C", "inclusion", terms())
    blank, compiled = assessed([rule], extract_facts(note("Well."), NOW, terms()), terms())
    claimed = with_verdict(blank, "met", citing(record, quote))
    assert [each.check for each in verify(claimed, record, compiled, terms()).faults] == [fault]

"""Small patients, and the shortest way from a criterion's text to its verdict."""

from datetime import UTC, datetime, timedelta
from functools import cache

from vouchline_clinical.facts import Birth, Finding, Measurement, Moment, PatientFacts, RecordedSex
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.terms.loading import load_terms
from vouchline_contracts.views.values import Evidence, Interval
from vouchline_workflows.screening.roles.catalog.domain import compile_criterion
from vouchline_workflows.screening.roles.eligibility.domain import assess_criteria
from vouchline_workflows.screening.roles.intake.domain import extract_facts

NOW = datetime(2026, 6, 15, 12, tzinfo=UTC)

terms = cache(load_terms)


def ago(days):
    return Moment(earliest=NOW - timedelta(days), latest=NOW - timedelta(days))


def cite(quote, label=None):
    return Evidence(source=f"Basic/{quote}", version="1", quote=quote, label=label)


def finding(name, domain="condition", **fields):
    concept = terms().named(name, "medication" if domain == "allergy" else domain)
    fields = {"current": True, "onset": ago(100)} | fields
    return Finding(
        domain=domain, concepts=(concept.id,), display=name, evidence=cite(name), **fields
    )


def denial(name, domain="condition", **fields):
    return finding(name, domain, **{"assertion": "absent", "current": None, "onset": None} | fields)


def value(analyte, number, days=5, **fields):
    return Measurement(
        analyte=analyte,
        value=None if number is None else Interval(low=number, high=number),
        when=ago(days),
        evidence=cite(f"{analyte} {number}"),
        **fields,
    )


def patient(*records, years=50, sex="female", **fields):
    return PatientFacts(
        as_of=NOW,
        terminology=terms().version,
        birth=Birth(when=ago(years * 365.25 + 30), evidence=cite("birth", "Age")),
        sex=RecordedSex(sex=sex, evidence=cite(sex, "Sex")),
        findings=tuple(record for record in records if isinstance(record, Finding)),
        measurements=tuple(record for record in records if isinstance(record, Measurement)),
        **fields,
    )


def assess(kind, text, facts):
    return assess_criteria([compile_criterion(text, kind, terms())], facts, terms())[0]


def assess_case(case):
    source = {"bundle": case["bundle"]} if "bundle" in case else {"note": case["note"]}
    as_of = datetime.fromisoformat(case["as_of"]) if "as_of" in case else NOW
    facts = extract_facts(parse_patient({"source_id": case["id"], **source}), as_of, terms())
    return assess(case["kind"], case["criterion"], facts)

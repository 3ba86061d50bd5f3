"""Measurements, and smoking and pregnancy findings, from Observation resources."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from vouchline_clinical.facts import Lead, Measurement, Moment, Result
from vouchline_clinical.fhir import quantities
from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.codes import Coded, labels, read_coded
from vouchline_clinical.fhir.shapes import at, members, number, string, written
from vouchline_clinical.fhir.statuses import entered, stands, was_known
from vouchline_clinical.fhir.times import read_time, start_of
from vouchline_clinical.terms.codes import system_key
from vouchline_clinical.terms.specimens import specimen_named
from vouchline_clinical.terms.vocabulary import Analyte, Domain
from vouchline_contracts.model import Json
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.intake.domain import results
from vouchline_workflows.screening.roles.intake.domain.compaction import latest_few
from vouchline_workflows.screening.roles.intake.domain.entries import is_voided
from vouchline_workflows.screening.roles.intake.domain.reading import Fact, Reading
from vouchline_workflows.screening.roles.intake.domain.samples import Fit, Samples
from vouchline_workflows.screening.roles.intake.domain.social_history import status_findings
from vouchline_workflows.screening.roles.intake.domain.tumors import observed_traits

_GENETIC_VARIANT, _GENE_STUDIED = "69548-6", "48018-6"
_TESTS: tuple[Domain, ...] = ("measurement",)
_OTHER_PEOPLE = ("Patient", "RelatedPerson", "FamilyMemberHistory")
_VALUE_FIELDS = frozenset(
    f"value{form}"
    for form in ("Quantity", "CodeableConcept", "String", "Integer", "Boolean", "Range", "Ratio")
)
_INTERPRETATIONS: dict[Result, set[str]] = {
    "positive": {"pos", "det", "rr", "positive", "detected", "reactive"},
    "negative": {"neg", "nd", "nr", "negative", "not detected", "non-reactive"},
    "equivocal": {"ind", "e", "indeterminate", "equivocal"},
    "high": {"h", "hh", "hu", "high"},
    "low": {"l", "ll", "lu", "low"},
    "normal": {"n", "normal"},
}


@dataclass(frozen=True, slots=True)
class _Row:
    """An observation's own value, or one component's."""

    resource: Resource
    path: str
    content: Json
    name: Coded
    when: Moment | None
    time: str | None
    # False when it may be of another test. It then gives no value, and hides older results.
    is_read: bool = True


def read_observations(reading: Reading) -> Iterator[Fact]:
    by_analyte: dict[str, list[_Row]] = defaultdict(list)
    unread: dict[tuple[Coded, Fit], list[_Row]] = defaultdict(list)
    samples = Samples(reading)
    for row in _rows(reading):
        answer = at(row.content, "valueCodeableConcept")
        if answer and not row.path:
            yield from status_findings(reading, row.resource, row.name, row.when, row.time)
        yield from observed_traits(reading, row.resource, row.path, row.content, row.when, row.time)
        analytes = reading.concepts("measurement", row.name)
        # A name that holds two analytes is a ratio or a panel, and measures neither.
        analyte = reading.terms.analyte(analytes[0]) if len(analytes) == 1 else None
        fit = _fit(reading, samples, analyte, row) if analyte else "other"
        if fit != "other":
            by_analyte[analytes[0]].append(row if fit == "fits" else replace(row, is_read=False))
        if fit != "fits":
            unread[row.name, fit].append(row)
    for (_, fit), rows in unread.items():
        yield from _lead(reading, max(rows, key=lambda row: start_of(row.when)), fit)
    for analyte_id, rows in by_analyte.items():
        if analyte := reading.terms.analyte(analyte_id):
            recent = latest_few(rows, lambda row: row.when)
            yield from filter(None, (_measurement(reading, analyte, row) for row in recent))


def _fit(reading: Reading, samples: Samples, analyte: Analyte, row: _Row) -> Fit:
    name, terms = reading.trusted(row.name), reading.terms
    fit = samples.fit(analyte, row.resource, name)
    if fit != "fits":
        return fit
    if is_voided(reading, row.resource):
        return "unread"
    if terms.coded("measurement", name.codings, ()):
        own = " ".join(text for text in name.displays if text not in name.typed)
        is_read = not any(terms.unread_words("measurement", text, own) for text in name.typed)
        return "fits" if is_read else "unread"
    # We know the LOINC codes of the usual blood tests, so another must say that it is one.
    is_loinc = any(system_key(system) == "loinc" for system, _ in name.codings)
    is_blood = any(specimen_named(text) == "blood" for text in name.displays)
    return "other" if is_loinc and analyte.specimen == "blood" and not is_blood else "fits"


def _lead(reading: Reading, row: _Row, fit: Fit) -> Iterator[Lead]:
    name = reading.trusted(row.name)
    mentions = reading.terms.mentions(name.quote, _TESTS)
    concepts = reading.concepts("measurement", name) or tuple(each.concept.id for each in mentions)
    analyte = reading.terms.analyte(concepts[0]) if concepts else None
    if analyte and (stated := _stated(reading, analyte, row.content)):
        field, quote, _ = stated
        yield Lead(
            concepts=concepts,
            hint="aside" if fit == "other" else "present",
            recorded=row.when,
            evidence=row.resource.cite(f"{row.path}/{field}", quote, row.time, name.quote),
        )


def _rows(reading: Reading) -> Iterator[_Row]:
    for resource in reading.chart.of_type("Observation"):
        content = resource.content
        issued = entered(resource).seen_at(reading.as_of)
        effective = read_time(content, "effective").seen_at(reading.as_of) or issued
        happened = effective or reading.chart.visit(resource).seen_at(reading.as_of)
        if not stands(resource) or not was_known(happened, issued, reading.as_of):
            continue
        if effective.ends_after(reading.as_of) or is_of_someone_else(reading, resource):
            continue
        when = effective.until(reading.as_of)
        for path, part in [("", content), *members(content, "component")]:
            # A row without a value must not hide the result before it.
            if not _VALUE_FIELDS.isdisjoint(part):
                yield _Row(resource, path, part, _name(part), when, effective.written)


def is_of_someone_else(reading: Reading, observation: Resource) -> bool:
    for _, focus in members(observation.content, "focus"):
        target = reading.chart.resolve(observation, focus)
        kind = target.type if target else (string(focus, "reference") or "").partition("/")[0]
        if (kind in _OTHER_PEOPLE or not kind) and not (target and target is reading.chart.patient):
            return True
    return False


def _name(part: Json) -> Coded:
    """A genomic variant is named by its gene."""
    name = read_coded(part.get("code"))
    if "component" in part and _GENETIC_VARIANT in name.codes:
        for _, component in members(part, "component"):
            if _GENE_STUDIED in read_coded(component.get("code")).codes:
                gene = read_coded(component.get("valueCodeableConcept"))
                return replace(gene, displays=tuple(f"{text} mutation" for text in gene.displays))
    return name


def _measurement(reading: Reading, analyte: Analyte, row: _Row) -> Measurement | None:
    stated = _stated(reading, analyte, row.content)
    if stated is None:
        return None
    field, quote, value = stated
    if not row.is_read:
        value = results.Value()
    normal = _normal_range(analyte, row.content)
    label = analyte.name if not row.name.displays else reading.trusted(row.name).quote
    if row.resource.status == "preliminary":
        label += " (preliminary)"
    return Measurement(
        analyte=analyte.id,
        value=value.interval,
        unit=value.unit,
        result=value.result or (_interpretation(row.content) if row.is_read else None),
        grade=value.grade,
        normal_low=normal.low,
        normal_high=normal.high,
        when=row.when,
        availability_assumed=not entered(row.resource),
        evidence=row.resource.cite(f"{row.path}/{field}", quote, row.time, label),
    )


def _stated(
    reading: Reading, analyte: Analyte, part: Json
) -> tuple[str, str, results.Value] | None:
    """The field that holds the value, its quote, and the value."""
    quantity = part.get("valueQuantity")
    if number(quantity, "value") is not None:
        amount = quantities.read_quantity(quantity)
        value = results.measured(analyte, amount) if amount else results.Value()
        return "valueQuantity", quantities.quantity_quote(quantity), value
    if (count := number(part, "valueInteger")) is not None:
        value = results.measured(analyte, quantities.Amount(results.exactly(count)))
        return "valueInteger", written(part["valueInteger"]), value
    if isinstance(flag := part.get("valueBoolean"), bool) and analyte.kind == "qualitative":
        return "valueBoolean", written(flag), results.ranked(analyte, flag)
    for field in ("valueString", "valueCodeableConcept"):
        if coded := reading.trusted(read_coded(part.get(field))):
            amount = quantities.read_text_amount(coded.quote) if coded.displays else None
            value = results.measured(analyte, amount) if amount else results.Value()
            return field, coded.quote, value if value.interval else results.worded(analyte, coded)
    for path in (("valueRange", "low"), ("valueRange", "high"), ("valueRatio", "numerator")):
        if number(part, *path, "value") is not None:
            amount = quantities.read_range(part.get("valueRange"))
            value = results.measured(analyte, amount) if amount else results.Value()
            return "/".join(path), quantities.quantity_quote(at(part, *path)), value
    return None


def _normal_range(analyte: Analyte, part: Json) -> Interval:
    """Only when there is just one: several are for different ages, sexes or phases."""
    ranges = [
        content
        for _, content in members(part, "referenceRange")
        if not (kind := labels(content.get("type"))) or kind & {"normal", "normal range"}
    ]
    amount = quantities.read_range(ranges[0]) if len(ranges) == 1 else None
    if amount is None:
        return Interval()
    if not amount.units and (own := quantities.read_quantity(part.get("valueQuantity"))):
        amount = replace(amount, units=own.units)
    return results.canonical(analyte, amount) or Interval()


def _interpretation(part: Json) -> Result | None:
    stated = labels(part.get("interpretation"))
    return next((result for result, codes in _INTERPRETATIONS.items() if stated & codes), None)

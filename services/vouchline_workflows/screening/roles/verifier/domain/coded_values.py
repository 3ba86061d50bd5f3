"""The values of an analyte that a cited Observation, or a Condition's stage, states."""

import re
from collections.abc import Iterator

from vouchline_clinical.terms.specimens import specimen_named
from vouchline_clinical.terms.vocabulary import Analyte, Terms
from vouchline_contracts.model import Json
from vouchline_workflows.screening.roles.verifier.domain import nodes
from vouchline_workflows.screening.roles.verifier.domain.figures import (
    Stated,
    figures,
    in_any_unit,
    limits_in,
    results_in,
    starts_with_figure,
)
from vouchline_workflows.screening.roles.verifier.domain.ranges import Range
from vouchline_workflows.screening.roles.verifier.domain.snapshot import Citation

_GENE_STUDIED = "48018-6"
# How laboratories spell a comparator. The longer spellings come first.
_SIGNS = {
    ">=": r"(?:greater|more) than or equal to|gte|ge|> ?(?:/|or) ?=|=>",
    "<=": r"less than or equal to|at most|lte|le|< ?(?:/|or) ?=|=<",
    ">": r"gt|＞|&gt;",
    "<": r"lt|＜|&lt;",
}


def coded_values(
    citation: Citation, analyte: Analyte, terms: Terms, in_words: bool
) -> Stated | None:
    """None when the citation is about something else."""
    holder, _, field = citation.evidence.path.partition("/value")
    part = nodes.get(citation.resource, holder)
    if holder.startswith("/stage") and analyte.id == "cancer_stage":
        return Stated(tuple(_worded(part, analyte)), latest=citation.last_date)
    if not field or not isinstance(part, dict) or analyte.id not in _analytes(part, terms):
        return None
    if analyte.specimen == "blood" and _is_of_another_fluid(citation.resource, part):
        return None
    values = _results(part, analyte) if in_words else values_of(part, analyte)
    when = citation.happened or citation.entered
    return Stated(
        values=tuple(values),
        limits=tuple(_limits(part, analyte)),
        sure_limits=_sure_limits(part, analyte),
        latest=when.last if when else None,
    )


def values_of(part: Json, analyte: Analyte) -> Iterator[Range]:
    """Of an Observation, or of one of its components."""
    for value in _converted(part.get("valueQuantity"), analyte):
        yield Range.compared(nodes.text(part, "/valueQuantity/comparator"), value)
    yield from map(Range.exactly, _converted({"value": part.get("valueInteger")}, analyte))
    if isinstance(flag := part.get("valueBoolean"), bool):
        yield Range.exactly(flag)
    low, high = (nodes.get(part, f"/valueRange/{side}") for side in ("low", "high"))
    lows, highs = list(_converted(low, analyte, high)), list(_converted(high, analyte, low))
    if lows or highs:
        yield Range(min(lows, default=Range().low), max(highs, default=Range().high))
    for field in ("valueString", "valueCodeableConcept"):
        yield from _worded(part.get(field), analyte)


def _is_of_another_fluid(observation: Json, part: Json) -> bool:
    names = nodes.words([part.get("code"), observation.get("bodySite")])
    if not nodes.text(observation, "/specimen/reference"):
        names.add(nodes.text(observation, "/specimen/display"))
    return any(specimen_named(name) in ("urine", "other") for name in names)


def _analytes(part: Json, terms: Terms) -> set[str]:
    names = [part.get("code")]
    for component in nodes.objects(part, "/component"):
        if _GENE_STUDIED in nodes.words(component.get("code")):
            gene = component.get("valueCodeableConcept")
            names += [gene, *(f"{display} mutation" for display in nodes.displays(gene))]
    return {
        analyte
        for name in names
        for analyte in terms.coded("measurement", nodes.codings(name), nodes.displays(name))
    }


def _units(quantity: object) -> list[str]:
    return list(filter(None, (nodes.text(quantity, "/unit"), nodes.text(quantity, "/code"))))


def _converted(quantity: object, analyte: Analyte, *beside: object) -> Iterator[float]:
    """A quantity without a unit has that of one `beside` it."""
    units = next(filter(None, map(_units, (quantity, *beside))), [])
    if (value := nodes.number(quantity, "/value")) is not None:
        yield from in_any_unit(value, units, analyte)


def _limits(part: Json, analyte: Analyte) -> Iterator[float]:
    result = part.get("valueQuantity")
    for given in nodes.objects(part, "/referenceRange"):
        yield from _converted(given.get("low"), analyte, given.get("high"), result)
        yield from _converted(given.get("high"), analyte, given.get("low"), result)
        yield from limits_in(nodes.text(given, "/text"), _units(result), analyte)


def _sure_limits(part: Json, analyte: Analyte) -> dict[str, float]:
    """From a single plain range in the result's own unit."""
    ranges, result = nodes.objects(part, "/referenceRange"), part.get("valueQuantity")
    if len(ranges) != 1 or not ranges[0].keys() <= {"low", "high", "text"}:
        return {}
    sides = {"LLN": ranges[0].get("low"), "ULN": ranges[0].get("high")}
    if any(_units(side) not in ([], _units(result)) for side in sides.values()):
        return {}
    limits = {
        name: x for name, side in sides.items() for x in _converted(side, analyte, result) if x
    }
    return limits if sorted(limits.values()) == list(limits.values()) else {}


def _worded(concept: object, analyte: Analyte) -> Iterator[Range]:
    codings = nodes.codings(concept)
    for text in nodes.displays(concept) or [code for _, code in codings]:
        if (rank := analyte.read_result(text, codings)) is not None:
            yield Range.exactly(rank)
        signed = text.strip()
        for sign, spellings in _SIGNS.items():
            signed = re.sub(rf"(?i)^(?:{spellings})\s*(?=[\d.])", sign, signed)
        if analyte.kind != "qualitative" and starts_with_figure(signed):
            yield from figures(signed, 0, 1, analyte)


def _results(part: Json, analyte: Analyte) -> Iterator[Range]:
    if analyte.kind == "qualitative" and "valueQuantity" not in part:
        yield from values_of(part, analyte)
    said = nodes.words([part.get("valueString"), part.get("valueCodeableConcept")])
    yield from results_in(" ; ".join(said | nodes.words(part.get("interpretation"))))

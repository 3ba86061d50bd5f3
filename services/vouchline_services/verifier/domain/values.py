"""The values of an analyte that a citation may be taken to state, in the canonical unit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from vouchline_contracts.model import Json
from vouchline_services.verifier.domain import nodes
from vouchline_services.verifier.domain.passages import Passage
from vouchline_services.verifier.domain.ranges import Range
from vouchline_services.verifier.domain.snapshot import Citation
from vouchline_shared.clinical.terms.vocabulary import Analyte, Mention, Terms

_SIGNS = {
    **dict.fromkeys(("less than", "below", "under"), "<"),
    **dict.fromkeys(("greater than", "more than", "above", "over"), ">"),
    "at least": ">=",
}
_NUMBER = re.compile(
    rf"(?:(?P<sign>[<>]=?|[≤≥]|{'|'.join(_SIGNS)}) *)?(?P<minus>-)?"
    r"(?<![\d.])(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d{1,15}(?:\.\d+)?|\.\d+)"
    r"(?P<upto>(?: ?[-–] ?| to )[\d.,]*\d)?",
    re.IGNORECASE,
)
_PRESSURES = re.compile(r"(?P<systolic_bp>\d{2,3}) ?(?:/|over) ?(?P<diastolic_bp>\d{2,3})")
_RESULT_WORDS = {
    1: re.compile(r"(?i)(?<!not )(?<!non-)\b(?:pos|positive|det|detected|reactive|rr|true)\b"),
    0: re.compile(r"(?i)\b(?:neg|negative|not detected|non-?reactive|undetectable|nd|nr|false)\b"),
}
_GENE_STUDIED = "48018-6"


@dataclass(frozen=True)
class Stated:
    # A positive result is 1 and a negative one 0.
    values: tuple[Range, ...]
    # What might be the source's own limits of normal.
    limits: tuple[float, ...] = ()
    # The latest that it can have been measured, where the source says.
    latest: datetime | None = None
    of_a_relative: bool = False
    # Prose with figures in a form that we don't read, which can't be held against a verdict.
    unread: bool = False


def stated_values(
    citation: Citation, analyte: Analyte, terms: Terms, as_of: datetime, in_words: bool = False
) -> Stated | None:
    """None when the citation is about something else."""
    if citation.passage:
        return _in_prose(citation.passage, citation.written(as_of).last, analyte, terms, in_words)
    holder, _, field = citation.evidence.path.partition("/value")
    part = nodes.get(citation.resource, holder)
    when = citation.happened if citation.type == "Observation" else None
    when = when or citation.entered
    latest = when.last if when else None
    if holder.startswith("/stage") and analyte.id == "cancer_stage":
        return Stated(tuple(_worded(part, analyte)), latest=citation.last_date)
    if not field or not isinstance(part, dict) or analyte.id not in _analytes(part, terms):
        return None
    values = _results(part, analyte) if in_words else values_of(part, analyte)
    return Stated(tuple(values), tuple(_limits(part, analyte)), latest)


def values_of(part: Json, analyte: Analyte) -> Iterator[Range]:
    """Of an Observation, or of one of its components."""
    if (value := _converted(part.get("valueQuantity"), analyte)) is not None:
        yield Range.compared(nodes.text(part, "/valueQuantity/comparator"), value)
    if (count := nodes.number(part, "/valueInteger")) is not None:
        yield from map(Range.exactly, _in_any_unit(count, [], analyte))
    if isinstance(flag := part.get("valueBoolean"), bool):
        yield Range.exactly(flag)
    for side in ("low", "high"):
        if (bound := _converted(nodes.get(part, f"/valueRange/{side}"), analyte, part)) is not None:
            both = nodes.get(part, "/valueRange/low") and nodes.get(part, "/valueRange/high")
            yield Range.compared("" if both else ">=" if side == "low" else "<=", bound)
    for field in ("valueString", "valueCodeableConcept"):
        yield from _worded(part.get(field), analyte)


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


def _in_any_unit(value: float, units: list[str], analyte: Analyte) -> Iterator[float]:
    for unit in units or [analyte.guess_unit(value) or ""]:
        if (converted := analyte.convert(value, unit)) is not None:
            yield converted


def _converted(quantity: object, analyte: Analyte, beside: Json | None = None) -> float | None:
    """A limit without a unit has that of the value `beside` it."""
    value = nodes.number(quantity, "/value")
    holders = (
        quantity,
        *(nodes.get(beside, f"/value{at}") for at in ("Quantity", "Range/high", "Range/low")),
    )
    spellings = (
        [u for u in (nodes.text(each, "/unit"), nodes.text(each, "/code")) if u] for each in holders
    )
    units = next(filter(None, spellings), [])
    return None if value is None else next(_in_any_unit(value, units, analyte), None)


def _limits(part: Json, analyte: Analyte) -> Iterator[float]:
    for given in nodes.objects(part, "/referenceRange"):
        low, high = (nodes.get(given, f"/{side}") for side in ("low", "high"))
        for limit, other in ((low, high), (high, low)):
            for beside in (part, {"valueQuantity": other}):
                yield from filter(None, [_converted(limit, analyte, beside)])
        text = nodes.text(given, "/text")
        units = [nodes.text(part, f"/valueQuantity/{key}") for key in ("unit", "code")]
        for figure in re.findall(r"[\d,]*\.?\d+", text):
            written = re.sub(r"^[\d\s.,<>=≤≥–-]*", "", text)
            yield from _in_any_unit(float(figure.replace(",", "")), [written, *units], analyte)


def _worded(concept: object, analyte: Analyte) -> Iterator[Range]:
    codings = nodes.codings(concept)
    for text in nodes.displays(concept) or [code for _, code in codings]:
        if (rank := analyte.read_result(text, codings)) is not None:
            yield Range.exactly(rank)
        if analyte.kind != "qualitative" and _NUMBER.match(text.strip()):
            yield from _figures(text.strip(), 0, 1, analyte)


def _results(part: Json, analyte: Analyte) -> Iterator[Range]:
    if analyte.kind == "qualitative" and "valueQuantity" not in part:
        yield from values_of(part, analyte)
    said = nodes.words([part.get("valueString"), part.get("valueCodeableConcept")])
    yield from _results_in(" ; ".join(said | nodes.words(part.get("interpretation"))))


def _results_in(text: str) -> list[Range]:
    return [Range.exactly(value) for value, words in _RESULT_WORDS.items() if words.search(text)]


def _figures(text: str, start: int, end: int, analyte: Analyte) -> Iterator[Range]:
    """Each number that begins between `start` and `end`, read to its own end and with its unit."""
    for found in _NUMBER.finditer(text, start):
        if found.start() >= end:
            return
        unit = analyte.unit_at(text, found.end()) or analyte.unit_at(text, found.end("digits"))
        sign = (found["sign"] or "").lower()
        size = float(found["digits"].replace(",", ""))
        for number in (size, -size) if found["minus"] else (size,):
            for value in _in_any_unit(number, [unit[0]] if unit else [], analyte):
                yield Range.compared(_SIGNS.get(sign, sign), value)
        if found["upto"]:
            upper = found.start("upto") + len(re.split(r"[\d.]", found["upto"])[0])
            yield from _figures(text, upper, upper + 1, analyte)


def _in_prose(
    passage: Passage, written: datetime, analyte: Analyte, terms: Terms, in_words: bool
) -> Stated | None:
    mentions = passage.mentions(terms, "measurement")
    own = [each for each in mentions if each.concept.id == analyte.id and each.start < passage.end]
    own = list(filter(passage.quotes, own)) or own[-1:]
    values: list[Range] = []
    for mention in own:
        others = [each for each in mentions if each.concept.id != analyte.id]
        values += _after(passage, mention, others, analyte, in_words)
    if analyte.id in _PRESSURES.groupindex:
        values += [
            Range.exactly(int(each[analyte.id])) for each in _PRESSURES.finditer(passage.quote)
        ]
    if not values and not any(map(passage.quotes, own)):
        return None
    wording = passage.wording(own[0].start if own else passage.start, passage.end)
    unit = next(
        filter(
            None,
            (
                analyte.unit_at(passage.text, n.end())
                for n in _NUMBER.finditer(passage.text, passage.start)
            ),
        ),
        None,
    )
    figures = [float(n.replace(",", "")) for n in re.findall(r"[\d,]*\.?\d+", passage.quote)]
    has_range = re.search(r"(?i)[(\[](?:normal|ref|nl)", passage.quote)
    return Stated(
        values=tuple(values),
        limits=tuple(
            x
            for n in figures
            if has_range
            for x in _in_any_unit(n, [unit[0] if unit else analyte.unit], analyte)
        ),
        latest=wording.dated(written) or written,
        of_a_relative=wording.is_of_a_relative(),
        unread=not values and bool(re.search(r"\b\d", passage.quote)),
    )


def _after(
    passage: Passage, mention: Mention, others: list[Mention], analyte: Analyte, in_words: bool
) -> list[Range]:
    """What the quote states between this analyte's name and the next result of another."""
    text, start = passage.text, max(mention.end, passage.start)
    ends = [each.start for each in others if start <= each.start < passage.end]
    if not passage.quotes(mention) and any(mention.end <= each.start < start for each in others):
        return []
    for end in (*ends, passage.end):
        ranks = (analyte.result_at(text, position) for position in range(start, end))
        found = [Range.exactly(rank.value) for rank in list(filter(None, ranks))[:1]]
        if in_words or analyte.kind == "qualitative":
            found = (
                found or _results_in(text[start:end]) or _results_in(text[passage.start : start])
            )
        else:
            found += _figures(text, start, end, analyte)
        if found:
            return found
    return []

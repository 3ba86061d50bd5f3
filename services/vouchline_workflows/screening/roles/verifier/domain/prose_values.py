"""The values of an analyte that a passage may be taken to state."""

import re
from datetime import datetime
from itertools import islice

from vouchline_clinical.terms.vocabulary import Analyte, Mention, Terms
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.verifier.domain.figures import (
    Stated,
    figures,
    limits_in,
    results_in,
)
from vouchline_workflows.screening.roles.verifier.domain.passages import Passage
from vouchline_workflows.screening.roles.verifier.domain.ranges import Range
from vouchline_workflows.screening.roles.verifier.domain.wording import Wording

_PRESSURES = re.compile(r"(?P<systolic_bp>\d{2,3}) ?(?:/|over) ?(?P<diastolic_bp>\d{2,3})")
_COUNT_BEFORE = re.compile(r"[<>]?[\d.]+[- ]$")
_PAIRED = re.compile(
    r"(?P<names>[^\W\d][\w -]{0,40}?(?:(?: ?/ ?|,? and |, )[^\W\d][\w -]{0,40}?){1,6})[ :=]+"
    r"(?P<values>[<>=]* ?[\d.]+[^\d]{0,10}?(?:/ ?|,? and |, )[<>=]* ?[\d.].*)"
)
_PARTING = re.compile(r"/|,? and |, ")
_FIGURE = re.compile(r"(?:[<>]=? ?)?(?<![\w.])(?:\d{1,3}(?:,\d{3})+|\d*\.?\d+)")
_GIVES_A_RANGE = re.compile(r"(?i)[(\[]\s*(?:normal|ref|nl|uln|lln|[\d<>])")


def prose_values(
    passage: Passage, written: datetime, analyte: Analyte, terms: Terms, in_words: bool
) -> Stated | None:
    """None when the passage is about something else."""
    mentions = [each for each in passage.mentions(terms, "measurement") if each.start < passage.end]
    named = [each for each in mentions if each.concept.id == analyte.id]
    others = [each for each in mentions if each.concept.id != analyte.id]
    # A quote may hold only the value, and follow straight on the name.
    own = list(filter(passage.quotes, named)) or [each for each in mentions[-1:] if each in named]
    values = [value for each in own for value in _beside(passage, each, others, analyte, in_words)]
    if analyte.id in _PRESSURES.groupindex:
        values += [
            Range.exactly(int(pair[analyte.id])) for pair in _PRESSURES.finditer(passage.quote)
        ]
    if analyte.id == "lvef" and not values and re.search(r"(?i)\bnormal\b", passage.quote):
        values = [Range.of(Interval(low=analyte.normal_low))]
    if not values and not any(map(passage.quotes, own)):
        return None
    wording = passage.wording(own[0].start if own else passage.start, passage.end)
    given_range = passage.quote if _GIVES_A_RANGE.search(passage.quote) else ""
    return Stated(
        values=tuple(values),
        limits=tuple(limits_in(given_range, [analyte.unit], analyte)),
        latest=wording.dated(written) or written,
        of_a_relative=wording.is_of_a_relative(),
        unread=not values and bool(re.search(r"\b\d", passage.quote)),
    )


def _by_place(passage: Passage, mention: Mention, analyte: Analyte) -> list[Range]:
    """In "AST/ALT 40/55" the second name has the second figure, and either may have the unit."""
    text = passage.text
    pair = _PAIRED.fullmatch(text, passage.start, passage.end)
    if pair is None or not pair.start() <= mention.start < pair.end("names"):
        return []
    place = len(_PARTING.findall(text, pair.start(), mention.end))
    numbers = list(_FIGURE.finditer(text, *pair.span("values")))
    if len(numbers) < len(_PARTING.split(pair["names"])) or re.search(r"\s\d", pair["names"]):
        return []
    own = numbers[place]
    units = (analyte.unit_at(text, each.end()) for each in numbers[place:])
    written = f"{own[0]} {next((unit[0] for unit in units if unit), '')}"
    return list(figures(written, 0, len(own[0]), analyte))


def _as_worded(results: list[Range], wording: Wording) -> list[Range]:
    """A mutation is a positive result, unless it is denied: "no KRAS mutation"."""
    negative = Range.exactly(0)
    if wording.denies_an_alteration():
        return [negative]
    return [*results, negative] if wording.quotes_a_denial() else results


def _beside(
    passage: Passage, mention: Mention, others: list[Mention], analyte: Analyte, in_words: bool
) -> list[Range]:
    """What the quote states between this analyte's name and the next result of another."""
    text, start = passage.text, max(mention.end, passage.start)
    in_words = in_words or analyte.kind == "qualitative"
    if not in_words and (paired := _by_place(passage, mention, analyte)):
        return paired
    wording = passage.wording(mention.start, mention.end)
    for end in (*(each.start for each in others if start <= each.start), passage.end):
        ranks = (analyte.result_at(text, position) for position in range(start, end))
        ranked = [Range.exactly(rank.value) for rank in islice(filter(None, ranks), 1)]
        # A word for the result outranks the rest: "KRAS mutation not detected".
        found = (
            results_in(text[start:end]) or ranked
            if in_words
            else [*ranked, *figures(text, start, end, analyte)]
        )
        if found:
            return _as_worded(found, wording) if in_words else found
    if in_words:
        return _as_worded(results_in(text[passage.start : start]), wording)
    count = _COUNT_BEFORE.search(text, passage.start, mention.start)
    return list(figures(text, count.start(), count.end(), analyte)) if count else []

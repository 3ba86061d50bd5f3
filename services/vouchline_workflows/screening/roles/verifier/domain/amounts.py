"""Whether a citation holds the figures and the words that a test of an amount rests on."""

import re
from collections.abc import Iterator
from itertools import product
from math import prod

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.rules import PREDNISONE_EQUIVALENTS, Amount
from vouchline_workflows.screening.roles.verifier.domain import nodes
from vouchline_workflows.screening.roles.verifier.domain.snapshot import Citation

_NUMBERS = {
    word: value
    for value, words in enumerate(
        (
            *("one first i", "two second ii twice bid bd", "three third iii tid tds"),
            *("four fourth iv qid qds", "five fifth", "six sixth", "seven", "eight", "nine", "ten"),
        ),
        start=1,
    )
    for word in words.split()
}
_N = rf"(\d+|\b(?:{'|'.join(_NUMBERS)})\b)"
_FIGURES = {
    "grade": rf"\bg(?:rade|r\.?)? ?{_N}",
    "lines": rf"{_N}(?:l\b|\D{{0,40}}?(?:line|regimen|therap))",
    "episodes": rf"{_N}\D{{0,60}}?(?:episode|attack|exacerb|admission|hospitali)"
    rf"|\b(?:x ?|hospitali\w+ ){_N}",
}
_OFTEN = rf"{_N} ?(?:times|x |tab|cap)|\b(twice|b\.?i?\.?d|tid|tds|qid|qds)\b"
_UNITS = {"g": 1000, "gm": 1000, "mcg": 0.001, "ug": 0.001}
# One of these must stand in or near the quote, for a test with that qualifier.
SIGNS = {
    "progression": r"progress|\bpo?d\b",
    "advanced": r"advanced|metasta|stage iv|line|\dl\b",
    "hospitalized": r"hospital|admi|inpatient|\b(?:imp|acute)\b",
    "exacerbation": r"exacerb|j44\.?1",
    "steady": r"unchanged|stable|same|change|creased|titrat|reduced|start|dosage",
}


def words_of(citation: Citation) -> str:
    if citation.passage:
        return citation.passage.text.lower()
    keys = [key for key in citation.resource if key.startswith("dosage")]
    return " ".join([*keys, *nodes.strings(citation.resource), *citation.names]).lower()


def allows(amount: Amount, figure: float) -> bool:
    low, high = amount.range.low, amount.range.high
    above = low is None or figure > low or (figure == low and not amount.range.low_open)
    return above and (
        high is None or figure < high or (figure == high and not amount.range.high_open)
    )


def may_show(amount: Amount, holds: bool, citation: Citation, cited: int, terms: Terms) -> bool:
    """`cited` is how many citations the verdict has, each of which may be one episode."""
    text = citation.passage.quote.lower() if citation.passage else words_of(citation)
    if amount.of in _FIGURES:
        figures = [
            _number(each[each.lastindex or 0]) for each in re.finditer(_FIGURES[amount.of], text)
        ]
        figures += {"lines": [] if figures and cited == 1 else [1], "episodes": [cited]}.get(
            amount.of, []
        )
        if amount.of == "lines":
            # The line that is being given may or may not be counted.
            figures += [
                each + step
                for each in figures
                for step in (-1, 1)
                if allows(amount, each) != holds and cited > 1
            ]
    else:
        figures = list(_doses(text, citation, amount, terms))
    return any(allows(amount, figure) == holds for figure in figures)


def _number(written: str) -> float:
    return _NUMBERS.get(written.replace(".", "")) or float(written)


def _doses(text: str, citation: Citation, amount: Amount, terms: Terms) -> Iterator[float]:
    """Every daily dose that the figures could make."""
    sizes = [
        float(figure.replace(",", "")) * _UNITS.get(unit, 1)
        for figure, unit in re.findall(r"(\d[\d,]*(?:\.\d+)?) ?(mg|gm?|mcg|ug)\b", text)
    ]
    factors = [_number(one or other) for one, other in re.findall(_OFTEN, text)]
    factors += [24 / int(hours) for hours in re.findall(r"(?:q ?|every )([1-9]\d?) ?h", text)]
    for key in ("/dosageInstruction", "/dosage"):
        for dosage in nodes.objects(citation.resource, key):
            dose = nodes.get(dosage, "/doseAndRate/0/doseQuantity")
            value, period = (
                nodes.number(dose, "/value"),
                nodes.number(dosage, "/timing/repeat/period"),
            )
            unit = nodes.text(dose, "/unit") or nodes.text(dose, "/code")
            sizes += [value * _UNITS.get(unit.lower(), 1)] if value else []
            hours = (
                24 / period
                if period and nodes.text(dosage, "/timing/repeat/periodUnit") == "h"
                else 1
            )
            times = nodes.number(dosage, "/timing/repeat/frequency")
            factors += [
                value or 1,
                hours
                * (
                    times or len(list(nodes.strings(nodes.get(dosage, "/timing/repeat/when")))) or 1
                ),
            ]
    potencies = [1.0]
    if amount.of == "prednisone_equivalent":
        drugs = (each.concept.name for each in terms.mentions(text))
        potencies = [PREDNISONE_EQUIVALENTS.get(name, 1) for name in drugs] or potencies
    for parts in product(sizes, potencies, *({1, each} for each in factors[:6])):
        yield round(prod(parts), 1)

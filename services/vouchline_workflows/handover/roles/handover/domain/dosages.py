"""How much of a drug, how and how often, in the source's own terms."""

import re

from vouchline_clinical.fhir.codes import labels, read_coded
from vouchline_clinical.fhir.shapes import at, members, number, string
from vouchline_contracts.model import Json
from vouchline_workflows.handover.roles.handover.domain.drug_names import FORMS
from vouchline_workflows.handover.roles.handover.domain.items import quantity_text, unit_of

_AS_NEEDED = re.compile(
    r"(?<![a-z])(?:prn|p\.r\.n|(?:as|when|if) (?:needed|required|necessary))(?![a-z])|必要时|按需",
    re.IGNORECASE,
)
_OFTEN = r"every|q|hourly|daily|nightly|[bqt]id|bd|[qt]ds|qd|qhs|qam|qpm|morning|night|bedtime"
_OF_DOSING = re.compile(
    rf"{FORMS}|{_OFTEN}|take|give|use|apply|inhale|inject|by|mouth|to|up|a|at|per|in|the|of|or|x"
    r"|each|total|one|two|three|four|six|eight|twelve|half|once|twice|times|day|h|hrs?|hours?"
    r"|min(?:ute)?s?|kg|only|affected|area|skin|eyes?|topical(?:ly)?|inhaled|with|food"
)
_A_SECOND_DOSE = re.compile(
    rf"(?<![a-z])(?:{_OFTEN})(?![a-z]).{{0,80}}(?:\d|one|two) ?(?:{FORMS})\b"
)
_ALSO = re.compile(r"(?:\b(?:and|plus|then|also)|[+;.]) (?:take |give )?\d")


def ordered_text(dosage: Json) -> str | None:
    amounts = _amounts(dosage)
    dose = [amount_text(amounts, name) for name in ("dose", "rate")]
    route, timing = read_coded(dosage.get("route")).quote, _timing_text(dosage.get("timing"))
    if not any(dose) and (text := string(dosage, "text")):
        return text
    return ", ".join(filter(None, (*dose, route, timing))) or None


def amount_text(node: object, name: str) -> str | None:
    """Whichever form of the choice `name[x]` is there."""
    for form, sides, between in (
        ("Range", ("low", "high"), " to "),
        ("Ratio", ("numerator", "denominator"), " / "),
    ):
        ends = [quantity_text(at(node, name + form, side)) for side in sides]
        if any(ends):
            return between.join(each or "?" for each in ends)
    return quantity_text(at(node, name + "Quantity"))


def is_as_needed(dosage: Json) -> bool:
    if isinstance(stated := dosage.get("asNeededBoolean"), bool):
        return stated
    is_coded = any(map(_AS_NEEDED.search, labels(at(dosage, "timing", "code"))))
    text = (string(dosage, "text") or "").lower()
    return "asNeededCodeableConcept" in dosage or is_coded or _says_as_needed(text)


def _says_as_needed(text: str) -> bool:
    """Only where the words can be about nothing but the dose. In doubt, its doses are checked."""
    if not (said := _AS_NEEDED.search(text)):
        return False
    before, after = text[: said.start()].rstrip(), text[said.end() :]
    # Without the drug's name, and what it is for.
    dosing = re.sub(r"^[a-z -]+(?=\d)|\bfor [a-z]+$", "", before)
    if not all(map(_OF_DOSING.fullmatch, re.findall("[a-z]+", dosing.replace(".", "")))):
        return False
    if _A_SECOND_DOSE.search(before) or _ALSO.search(after):
        return False
    # "...; if needed, check the level"
    opens_a_clause = before.endswith((*",;.(，；。",)) or (before and not said[0].isascii())
    is_complete = said[0].startswith("p") or re.match(r"[ ,]*(?:$|for\b|[.;)。；]|口?服)", after)
    return bool(is_complete or not opens_a_clause)


def orders_no_unit(dosage: Json) -> bool:
    return any(lacks_unit(at(_amounts(dosage), name)) for name in ("doseQuantity", "rateQuantity"))


def lacks_unit(quantity: object) -> bool:
    return number(quantity, "value") is not None and not unit_of(quantity)


def _amounts(dosage: Json) -> Json | None:
    return next((each for _, each in members(dosage, "doseAndRate")), None)


def _timing_text(timing: object) -> str | None:
    if coded := read_coded(at(timing, "code")):
        return coded.quote
    repeat = at(timing, "repeat")
    period, unit = _span(repeat, "period"), string(repeat, "periodUnit")
    rate = [f"{_span(repeat, 'frequency') or 1}× / {period} {unit}"] if period and unit else []
    times = (each for name in ("dayOfWeek", "timeOfDay", "when") for each in listed(repeat, name))
    return " ".join((*rate, *times)) or None


def listed(node: object, name: str) -> list[str]:
    found = at(node, name)
    return [
        each for each in (found if isinstance(found, list) else [found]) if isinstance(each, str)
    ]


def _span(repeat: object, name: str) -> str:
    ends = (number(repeat, name), number(repeat, f"{name}Max"))
    return "–".join(f"{each:g}" for each in ends if each is not None)

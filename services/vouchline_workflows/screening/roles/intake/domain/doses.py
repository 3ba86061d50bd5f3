"""How many milligrams of a drug are taken in a day, where the directions leave no doubt."""

import re

from vouchline_clinical.fhir.codes import labels
from vouchline_clinical.fhir.shapes import at, members, number, string
from vouchline_contracts.model import Json

_MILLIGRAMS = {"mg": 1, "g": 1000, "gm": 1000, "mcg": 0.001, "ug": 0.001}
_TIMES_A_DAY = {
    r"(?:twice|two times|2 times|2x) (?:daily|a day|per day)|bid|bd|b\.i\.d": 2,
    r"(?:three|3) times (?:daily|a day|per day)|tid|tds": 3,
    r"(?:four|4) times (?:daily|a day|per day)|qid|qds": 4,
    r"(?:once )?(?:daily|a day|per day|nightly)|/ ?d(?:ay)?|qd|od|qam|qpm|qhs|qday"
    r"|(?:every|each) (?:day|morning|evening|night)": 1,
    **{rf"q ?{hours} ?h(?:rs?)?|every {hours} hours": 24 / hours for hours in (4, 6, 8, 12, 24)},
}
_STRENGTH = rf"(?P<figure>\d{{1,3}},\d{{3}}|\d+(?:\.\d+)?) ?(?P<unit>{'|'.join(_MILLIGRAMS)})\b"
_ROUTE = r"(?: (?:po|iv|orally|by mouth))?"
_OFTEN = rf"{_ROUTE} ?(?P<often>{'|'.join(_TIMES_A_DAY)})\b"
_ONE_PILL = r"(?: (?:oral )?tab(?:let)?(?:[,:]? (?:take )?(?:1|one) tab(?:let)?)?)?"
DOSE = re.compile(rf"(?: (?:er|xr|xl|sr))? \(?(?:take )?{_STRENGTH}{_ONE_PILL}{_OFTEN}")
_PILLS = re.compile(
    rf"(?:take )?(?P<count>[1-9]|one|two) (?:tab(?:let)?|cap(?:sule)?)s?{_OFTEN}\W*"
)
# Directions with no word that could limit them to some days, or add a second dose.
_PLAIN = re.compile(
    rf"(?:take\b)? ?(?:(?:[\d.]+|one|two) ?(?:m?c?g|tab(?:let)?s?|cap(?:sule)?s?)\b ?)?"
    rf"(?:\({_STRENGTH}(?: total)?\) ?)?(?:(?:po|iv|orally|by mouth) ?)?"
    rf"(?:{'|'.join(_TIMES_A_DAY)})?"
    r" ?(?:(?:with|after|with or after) (?:food|meals|breakfast|water))?\.?"
)
# With one of these, a dose is not the dose of every day.
VARIES = re.compile(
    r"(?i)taper|wean|\bthen\b|\bprn\b|as needed|altern|burst|pulse|pre-?med|\bdays? \d|cycle|up to"
    r"|(?:\bx ?|for )\d+ ?d|(?:in|de)creas|reduc|titrat|\bnow\b|\bmwf\b|weekly|a week|weekends?"
    r"|\b(?:and|plus|\+) \d+(?:\.\d+)? ?mg|\b(?:half|two|[2-9]|1/2|0\.5) tab|before|day after"
    r"|\bfor (?:flares?|attacks?|exacerbations?|rescue)|\b(?:both|all)\b"
)


def daily_dose(found: re.Match[str]) -> float:
    """Of a match of `DOSE`."""
    return _milligrams(found) * _times(found["often"])


def ordered_dose(dosages: list[Json], name: str) -> float | None:
    """From a FHIR Dosage. `name` is the product's, which may give a tablet's strength."""
    if len(dosages) != 1:
        return None
    text = (string(dosages[0], "text") or "").lower()
    remarks = [
        string(dosages[0], "patientInstruction") or "",
        *(each for _, one in members(dosages[0], "additionalInstruction") for each in labels(one)),
    ]
    if not all(_PLAIN.fullmatch(each.lower()) for each in remarks):
        return None
    strength = re.fullmatch(rf"[^\d/]*{_STRENGTH}[^\d/]*", name.lower())
    each = _milligrams(strength) if strength else 0
    if pills := _PILLS.fullmatch(text):
        count = {"one": 1, "two": 2}.get(pills["count"]) or int(pills["count"])
        return each * count * _times(pills["often"]) or None
    if not _PLAIN.fullmatch(text):
        return None
    written = DOSE.fullmatch(f" {text.rstrip('.')}")
    return daily_dose(written) if written else _structured(dosages[0], each) or None


def _structured(dosage: Json, strength: float) -> float:
    doses = [at(each, "doseQuantity") for _, each in members(dosage, "doseAndRate")]
    repeat = at(dosage, "timing", "repeat")
    is_plain = not any(at(repeat, key) for key in ("dayOfWeek", "frequencyMax", "periodMax"))
    if len(doses) != 1 or not is_plain or at(doses[0], "comparator"):
        return 0
    unit = (string(doses[0], "unit") or string(doses[0], "code") or "").lower()
    size = _MILLIGRAMS.get(unit) or (strength if re.match(r"\{?(?:tab|tbl|cap)|$", unit) else 0)
    hours = (number(repeat, "period") or 0) * {"h": 1, "d": 24}.get(
        string(repeat, "periodUnit") or "", 0
    )
    if 0 < hours <= 24:
        times = (number(repeat, "frequency") or len(members(repeat, "when")) or 1) * 24 / hours
    else:
        times = max(
            (_times(each.lower()) for each in labels(at(dosage, "timing", "code"))), default=0
        )
    return max(0, (number(doses[0], "value") or 0) * size * times)


def _milligrams(found: re.Match[str]) -> float:
    return float(found["figure"].replace(",", "")) * _MILLIGRAMS[found["unit"]]


def _times(words: str) -> float:
    return next((times for each, times in _TIMES_A_DAY.items() if re.fullmatch(each, words)), 0)

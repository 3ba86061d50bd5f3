"""Values in prose: "BMI 33.4", "BP 128/80", "HER2-negative", "stage IIIA"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from vouchline_contracts.facts import Interval, Measurement
from vouchline_services.intake.domain import results
from vouchline_services.intake.domain.notes import markers, series
from vouchline_services.intake.domain.notes.cues import plain
from vouchline_services.intake.domain.notes.other_values import is_a_threshold, is_past
from vouchline_services.intake.domain.notes.pairs import pairing_of
from vouchline_services.intake.domain.notes.scopes import Governing
from vouchline_services.intake.domain.notes.sentence import Sentence
from vouchline_services.intake.domain.reading import Reading
from vouchline_shared.clinical.documents import Span
from vouchline_shared.clinical.fhir.quantities import NUMBER, Amount, compared, parse_number
from vouchline_shared.clinical.terms.vocabulary import Analyte, Mention, Result

_LINK = (
    r"(?: ?\([^()\d]{1,25}\d?\))?(?:[ :=~(]|-(?= )|\b(?:level|count|value|score|concentration"
    r"|result|test"
    r"|reading|status|is|was|were|are|of|at|to|now|today|currently|still|remains|remained|measured"
    r"|showed|shows|revealed|came back|returned|found|noted|be|been|has|had|about|approximately"
    r"|around|only|estimated|\w+ly|elevated|low|high"
    r"|(?:increased|decreased|reduced|dropped|fell|rose|up|down)(?= (?:to|at|from|\())"
    r"|normal|stable|on (?:admission|arrival|presentation|room air))s?\b)*"
)
_COMPARATORS = {
    "less than": "<", "below": "<", "under": "<", "greater than": ">", "more than": ">",
    "above": ">", "over": ">", "at least": ">=",
}  # fmt: skip
_CHANGED = (
    r"(?:(?:improv|ris|increas|decreas|dropp|fall|trend|declin)(?:ed|ing|en)|rose|fell)"
    r"(?: up| down)?"
)
_NUMERIC = re.compile(
    rf"{_LINK}(?:from {NUMBER}[^,;]{{0,12}}? to |{NUMBER} ?-+> ?|\d ?\+ ?\d ?= ?|-(?=\d)"
    rf"|{NUMBER}(?: ?[^\s,;]+)?,? (?:(?:and|but|which|then|has|have) )*{_CHANGED} to )?"
    rf"(?:(?P<sign><=|>=|[<>≤≥]|{'|'.join(_COMPARATORS)}) ?)?(?P<value>-?{NUMBER})"
    rf"(?:(?: ?- ?| to )(?P<upper>{NUMBER}))?"
)
_WORDED = re.compile(
    r"(?: ?\([^()]{1,25}\))?(?:[ :=]|\b(?:level|test|testing|result|status|score|is|was|were|are|of"
    r"|came back|remains|\w+ly)s?\b)*"
)
_SHARED_RESULT = re.compile(r"(?:(?:/|,? and |, )\x04+)+")
_RESULT_BEFORE = re.compile(
    r"\b(?P<word>positive|negative|elevated|raised|increased|high|low|decreased|reduced|normal)"
    r"(?: for)? (?:serum |blood )?$"
)
_BLOOD_PRESSURE = re.compile(
    rf"(?:\b(?:bp|b/p|blood pressure)\b{_LINK}|(?<![\d/])(?=\d+/\d+ ?mm ?hg))"
    r"(?P<systolic_bp>\d{2,3}) ?(?:/|over) ?(?P<diastolic_bp>\d{2,3})(?![\d/])(?: ?mm ?hg)?"
)
_OTHER_PRESSURE = re.compile(
    r"\b(?:pulmonary|pap?|rv|ventric\w+|gradients?|wedge|(?:intra)?ocular|iop)\b[^,;]{0,30}$"
)
_FULL_MARKS = {"mmse": "/30", "moca": "/30", "gcs": "/15"}
# What follows shows that the number is not the analyte's value.
_NOT_A_VALUE = re.compile(
    r"[/:·]\d|\+|'?s\b|(?:st|nd|rd|th)\b|[ -]?(?:hours?|hrs?|days?|weeks?|months?|years?|times|x"
    r"|fold"
    r"|mg|mcg|meq|units|iu|tabs?|tablets?)\b(?! ?/)"
)
_OTHER_UNIT = re.compile(r" ?(?:%|[a-zµμ]+ ?/ ?[a-zµμ]+|/ ?[a-zµμ]+|x ?10\S*)|,\d")
_OTHER_FLUID = re.compile(r"\b(?:urin\w+|csf|cerebrospinal|pleural|ascit\w+|synovial|fluid|u/?a)\b")
_OTHER_SUBJECT = re.compile(r"\b(?:birth|fetal|dry|ideal|lost|gained|normal range|reference) $")
_GRADE_RANGE = re.compile(r" ?(?:-|/|to|or) ?(?P<upper>[0-5]|iv|i{1,3})\b")
_ALTERATION = re.compile(
    r"(?: (?:gene|[a-z]\d{2,4}[a-z]|exon \d\d?))*"
    r"(?: (?P<noun>mutations?|amplification|rearrangement|fusion|overexpression)\b)?"
)
_NO_RESULT_YET = re.compile(
    r"[^,;]{0,30}\b(?:pending|unknown|sent|ordered|awaited|not (?:done|tested))"
)
_ITEM_ENDS = re.compile(r" *(?:$|[,.;)\x01]|(?:and|who|with|in|on|was (?:found|identified))\b)")
_NOT_A_RESULT = re.compile(
    r" ?\?| (?:if|or (?:less|more|lower|higher|above|below))\b|[^,;]{0,20}\b(?:target|goal|desired)"
    r"|[ (,]*(?:\w+ly )?(?:ha?emoly[sz]ed|spurious|erroneous)"
)
_RANGE_GIVEN = re.compile(
    rf" ?[(\[](?:normal|ref\w*|nl)(?: range)?[:, ]*(?P<low>{NUMBER}) ?(?:-|to) ?(?P<high>{NUMBER})"
)
_WORD_ALONE = re.compile(r"[a-z]+(?= *(?:$|[,.;)]|and\b))")
_COUNT_BEFORE = re.compile(r"(?<![\d.-])(?P<sign>[<>])?(?P<value>\d{1,3}(?:\.\d)?)[- ]$")
_NOT_MEASURED = ("hypothetical", "planned", "relative", "family")


@dataclass(frozen=True, slots=True)
class _Stated:
    analyte: Analyte
    span: Span
    value: results.Value
    normal: Interval | None = None


def read_values(
    reading: Reading, sentence: Sentence, governed: list[tuple[Mention, Governing]]
) -> Iterator[Measurement]:
    if sentence.passage.section in ("family", "advice", "fluid", "allergies", "medications"):
        return
    text = plain(sentence.passage.text)
    for mention, cues in governed:
        analyte = reading.terms.analyte(mention.concept.id)
        if analyte is None or _is_of_something_else(text, mention):
            continue
        if analyte.id == "cancer_stage" and not _is_about_cancer(reading, sentence, mention):
            continue
        stated = _denied_marker(analyte, sentence, mention, cues)
        stated = stated or _stated(analyte, sentence, text, mention)
        if stated and not is_a_threshold(text, stated.span, stated.value.interval):
            yield from _with_sequels(reading, sentence, text, stated, cues)


def _with_sequels(
    reading: Reading, sentence: Sentence, text: str, stated: _Stated, cues: Governing
) -> Iterator[Measurement]:
    """A value without a date of its own gives way to a newer one in its sentence."""
    measurement = _dated(reading, sentence, stated, cues)
    while stated.analyte.kind != "qualitative" and (
        sequel := series.sequel_of(sentence, stated.span[1])
    ):
        later = _numeric(stated.analyte, sentence, text, sequel.start)
        if later is None or not series.stands_alone(sentence, later.span[1]):
            break
        is_newer = sequel.is_newer(sentence, later.span[1])
        if not (is_newer or sentence.is_dated_at(later.span[1])):
            break
        if measurement and (not is_newer or sentence.is_dated_at(stated.span[1])):
            yield measurement
        stated = replace(later, span=(stated.span[0], later.span[1]))
        measurement = _dated(reading, sentence, stated, cues)
    if measurement:
        yield measurement


def blood_pressures(text: str) -> list[re.Match[str]]:
    return list(_BLOOD_PRESSURE.finditer(plain(text))) if "/" in text or "over" in text else []


def read_blood_pressure(
    reading: Reading, sentence: Sentence, found: re.Match[str], cues: Governing
) -> Iterator[Measurement]:
    if sentence.passage.section in ("family", "advice"):
        return
    if (
        _OTHER_PRESSURE.search(plain(sentence.passage.text), 0, found.start())
        and found[0][0] != "b"
    ):
        return
    if int(found["systolic_bp"]) <= int(found["diastolic_bp"]):
        return
    for analyte_id in ("systolic_bp", "diastolic_bp"):
        if analyte := reading.terms.analyte(analyte_id):
            value = results.Value(results.exactly(int(found[analyte_id])))
            stated = _Stated(analyte, found.span(), value)
            if measurement := _dated(reading, sentence, stated, cues):
                yield measurement


def _stated(analyte: Analyte, sentence: Sentence, text: str, mention: Mention) -> _Stated | None:
    if analyte.kind == "qualitative":
        return _tested(analyte, sentence, mention) or _in_words(analyte, sentence, mention)
    masked = sentence.masked
    if text.startswith("pt/inr", mention.start):
        # One term to the vocabulary, but two results in "PT/INR 13/1.1".
        masked = f"{masked[: mention.start]}pt/{masked[mention.start + 3 :]}"
    if pairing := pairing_of(masked, mention.end - 1):
        if pairing.value_at is None:
            return None
        own = _numeric(analyte, sentence, text, pairing.value_at, pairing.span[1])
        return own and replace(own, span=(pairing.span[0], max(own.span[1], pairing.span[1])))
    if graded := _graded(analyte, sentence, mention):
        return graded
    if numeric := _numeric(analyte, sentence, text, mention.end):
        return replace(numeric, span=(mention.start, numeric.span[1]))
    return _in_words(analyte, sentence, mention) or _counted(analyte, text, mention)


def _denied_marker(
    analyte: Analyte, sentence: Sentence, mention: Mention, cues: Governing
) -> _Stated | None:
    cue = cues.get("negated")
    if cue is None or analyte.kind != "qualitative":
        return None
    end = markers.denial_ends(sentence.masked, cue, analyte.id, mention.start, mention.end)
    return None if end is None else _Stated(analyte, (cue.start, end), results.ranked(analyte, 0))


def _is_of_something_else(text: str, mention: Mention) -> bool:
    before = text[max(0, mention.start - 150) : mention.start]
    if _OTHER_SUBJECT.search(before):
        return True
    clause = re.split(r";|\b(?:serum|blood|plasma)\b", before)[-1]
    own_name = f"{mention.concept.name.lower()} {text[mention.start : mention.end]}"
    is_lab = not re.search("urin|pregnan|hcg|void|prostate", own_name)
    return is_lab and bool(_OTHER_FLUID.search(clause)) and "tract" not in clause


def _is_about_cancer(reading: Reading, sentence: Sentence, stage: Mention) -> bool:
    """Kidney disease and pressure ulcers have stages too."""
    conditions = [one for one in sentence.mentions if one.concept.domain == "condition"]
    if not conditions:
        return bool(
            re.search(
                r"(?i)\b(?:cancer|tumou?r|figo|ajcc|[cp]?T\d\w?\s?N\d)", sentence.passage.text
            )
        )
    nearest = min(conditions, key=lambda one: max(one.start - stage.end - 6, stage.start - one.end))
    return results.is_cancer(reading, (nearest.concept.id,))


def _graded(analyte: Analyte, sentence: Sentence, mention: Mention) -> _Stated | None:
    text = sentence.passage.text
    found = _result_after(analyte, sentence, mention.end)
    if found is None:
        return None
    if more := _GRADE_RANGE.match(sentence.masked, found.end):
        upper = analyte.result_at(text, more.start("upper"))
        interval = None
        if upper and upper.value >= found.value:
            interval = Interval(low=found.value, high=upper.value)
        return _Stated(analyte, (mention.start, more.end()), results.Value(interval))
    value = results.ranked(analyte, found.value, found.subdivision)
    return _Stated(analyte, (mention.start, found.end), value)


def _tested(analyte: Analyte, sentence: Sentence, mention: Mention) -> _Stated | None:
    """A stated result outranks the bare word: "KRAS mutation not detected" is negative."""
    text = sentence.masked
    shared = _SHARED_RESULT.match(text, mention.end)
    named = _ALTERATION.match(text, shared.end() if shared else mention.end)
    if named is None or _NO_RESULT_YET.match(text, named.end()):
        return None
    found = _result_after(analyte, sentence, mention.end) if shared else None
    found = found or _result_after(analyte, sentence, named.end())
    if found is None and named["noun"] and _ITEM_ENDS.match(text, named.end()):
        found = analyte.result_at(sentence.passage.text, named.start("noun"))
    if found is None or (not found.value and markers.names_one_variant(named[0])):
        return None
    return _Stated(analyte, (mention.start, found.end), results.ranked(analyte, found.value))


def _result_after(analyte: Analyte, sentence: Sentence, position: int) -> Result | None:
    text, link = sentence.passage.text, _WORDED.match(sentence.masked, position)
    return analyte.result_at(text, position) or (link and analyte.result_at(text, link.end()))


def _numeric(
    analyte: Analyte, sentence: Sentence, text: str, start: int, last_of_pair: int | None = None
) -> _Stated | None:
    """The number that follows `start`. One of a pair may have its unit after the last."""
    found = _NUMERIC.match(text, start)
    if found is None:
        return None
    if any(timing.start <= found.start("value") < timing.end for timing in sentence.timings):
        return None
    number, end = parse_number(found["value"]), found.end()
    interval = compared(_COMPARATORS.get(found["sign"], found["sign"]), number)
    if found["upper"]:
        upper = parse_number(found["upper"])
        interval = Interval(low=number, high=upper) if number <= upper else None
    unit: str | None
    written = analyte.unit_at(sentence.passage.text, end)
    if last_of_pair and end < last_of_pair and not written:
        written = analyte.unit_at(sentence.passage.text, last_of_pair)
    if written:
        unit, end = written
    elif last_of_pair and end < last_of_pair:
        unit = (
            analyte.guess_unit(number) if text.startswith(("/", " /", ",", " and"), end) else None
        )
    elif (out_of := _FULL_MARKS.get(analyte.id)) and text.startswith(out_of, end):
        unit = analyte.unit
    elif _NOT_A_VALUE.match(text, end):
        return None
    elif other := _OTHER_UNIT.match(text, end):
        unit, end = None, other.end()
    else:
        unit = analyte.guess_unit(number)
    if interval is None or unit is None:
        return _Stated(analyte, (start, end), results.Value())
    value = results.measured(analyte, Amount(interval, (unit,)))
    if value.interval and not _is_believable(analyte, value.interval):
        value = results.Value()
    normal = None
    if limits := _RANGE_GIVEN.match(text, end):
        given = Interval(low=parse_number(limits["low"]), high=parse_number(limits["high"]))
        normal, end = results.canonical(analyte, Amount(given, (unit,))), limits.end()
    return _Stated(analyte, (start, end), value, normal)


def _counted(analyte: Analyte, text: str, mention: Mention) -> _Stated | None:
    """Pack-years are their own unit, and follow their number."""
    found = _COUNT_BEFORE.search(text, max(0, mention.start - 10), mention.start)
    if found is None or not text.startswith("pack", mention.start):
        return None
    value = results.Value(compared(found["sign"], float(found["value"])))
    return _Stated(analyte, (found.start(), mention.end), value)


def _is_believable(analyte: Analyte, interval: Interval) -> bool:
    """Ten times beyond what is ever seen is a slip in the unit: "platelets 350,000/mL"."""
    bounds = [bound for bound in (interval.low, interval.high) if bound]
    return all(any(analyte.is_plausible(bound * by) for by in (1, 10, 0.1)) for bound in bounds)


def _in_words(analyte: Analyte, sentence: Sentence, mention: Mention) -> _Stated | None:
    """As in "elevated LDH", "positive ANA" and "troponin was normal"."""
    text = sentence.masked
    link = _WORDED.match(text, mention.end)
    word = _WORD_ALONE.match(text, link.end()) if link else None
    if word and (result := results.result_in_words(word[0])):
        span = (mention.start, word.end())
    elif before := _RESULT_BEFORE.search(text, max(0, mention.start - 30), mention.start):
        result, span = results.result_in_words(before["word"]), (before.start(), mention.end)
    else:
        return None
    if analyte.kind == "qualitative" and result in ("positive", "negative"):
        return _Stated(analyte, span, results.ranked(analyte, result == "positive"))
    return _Stated(analyte, span, results.Value(result=result))


def _dated(
    reading: Reading, sentence: Sentence, stated: _Stated, cues: Governing
) -> Measurement | None:
    """None for a goal, someone else's value, and a past value that has no date."""
    if any(kind in cues for kind in _NOT_MEASURED):
        return None
    if _NOT_A_RESULT.match(sentence.masked, stated.span[1]):
        return None
    doubts = (cues.get("negated"), cues.get("uncertain"))
    if doubt := next((cue for cue in doubts if cue and cue.start < stated.span[0]), None):
        gap = sentence.masked[doubt.end : stated.span[0]]
        if stated.value.interval is None or not re.search(r"[,(]|\b(?:and|with)\b", gap):
            return None
    spans, when = [stated.span], sentence.note.written
    timing = sentence.timing_of(*stated.span)
    if timing and timing.kind == "point":
        spans.append((timing.start, timing.end))
        when = reading.so_far(timing.moment)
        if when is None:
            return None
    elif (
        stated.analyte.look_back_days
        and "pack" not in stated.analyte.id
        and is_past(sentence, stated.span, cues)
    ):
        return None
    normal = stated.normal or Interval()
    return Measurement(
        analyte=stated.analyte.id,
        value=stated.value.interval,
        result=stated.value.result,
        grade=stated.value.grade,
        normal_low=normal.low,
        normal_high=normal.high,
        when=when,
        evidence=sentence.cite(spans, stated.analyte.name),
    )

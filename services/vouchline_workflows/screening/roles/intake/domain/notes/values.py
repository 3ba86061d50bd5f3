"""Finds the figures that an analyte's name may own. The grammar decides whether it does."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from vouchline_clinical.documents import Span
from vouchline_clinical.fhir.quantities import NUMBER, Amount, compared, parse_number
from vouchline_clinical.terms.vocabulary import Analyte, Mention, Terms
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.intake.domain import results
from vouchline_workflows.screening.roles.intake.domain.notes.pairs import pairings

_SIGNS = {
    "less than": "<", "below": "<", "under": "<", "greater than": ">", "more than": ">",
    "above": ">", "over": ">", "at least": ">=",
}  # fmt: skip
_FIGURE = re.compile(
    rf"(?:(?P<sign><=|>=|(?<!-)[<>≤≥]|\b(?:{'|'.join(_SIGNS)})) ?)?"
    rf"(?P<value>(?:(?<![\w,)-])-(?=\d))?(?<![\w.])(?<!\d,){NUMBER})"
)
_GRADE = re.compile(
    r"\b(?:(?:class|stage|grade|score) )?(?:[iv]{1,3}|\d{1,3}|[abc])(?:[a-e]\d?)?\b"
)
_SECOND_GRADE = re.compile(r" ?(?:-|/|to|or) ?(?P<upper>\d{1,3}|iv|i{1,3})[a-c]?\b")
_PRESSURES = re.compile(
    r"(?<![\d/.])(?P<systolic_bp>\d{2,3}) ?(?:/|over) ?(?P<diastolic_bp>\d{2,3})(?![\d/])"
    r"(?: ?mm ?hg)?"
)
_REFERENCE = r"(?:(?:normal|ref\w*\.?|nl|nr)(?: range| interval)?[:, ]*)"
_RANGE = re.compile(
    rf"{_REFERENCE}?(?<![\w.])(?P<low>{NUMBER}) ?- ?(?P<high>{NUMBER})(?![\d/-])"
    rf"|{_REFERENCE}(?:(?P<from>{NUMBER}) to |<=? ?)(?P<to>{NUMBER})|uln:? (?P<limit>{NUMBER})"
)
_FLAG = re.compile(r"(?:(?:h|l|hh|ll|high|low)\b[*!]*|[*!↑↓]+)(?= *(?:$|[,.;|)\]\t\d]|  |[a-z]+/))")
_GAP = re.compile(r"[ \t|:=(\[)\]]*")
# A number after any other word is that word's: "Hb 9, RDW 14".
_INTRODUCES = re.compile(
    r"(?:[,;(|\t>→~\d\x04%)*-]|\b(?:to|from|now|is|was|are|were|at|of|today|repeat|recheck|and"
    r"|currently|latest|recently|baseline|then|levels?|count|value|score|about|approximately|around"
    r"|only|remains|measured|estimated|be|stable|showed|shows|back|elevated|low|high|normal))[\s:=]*$"
)
_UPPER_END = re.compile(r" ?%? ?(?:-|to) ?(\d\d) ?%")
_BRACKETED_FIGURE = re.compile(r" ?\([~<>]?\d")
_NOT_QUITE = re.compile(r"\b(?:below|under|than|near|nearly|almost|sub|low|borderline)[- ]$")
_WIDEST_ESTIMATE = 10
_FULL_MARKS = {"mmse": "/30", "moca": "/30", "gcs": "/15", "pain_score": "/10"}
# What follows shows that the number counts something else.
_NOT_A_VALUE = re.compile(
    r"[/:·,-]\d|\+|'?s\b|(?:st|nd|rd|th)\b|[ -]?(?:hours?|hrs?|days?|weeks?|months?|years?|times"
    r"|x|fold|mg|mcg|meq|units|iu|tabs?|tablets?)\b(?! ?/)"
)
_OTHER_UNIT = re.compile(r" ?(?:%|[a-zµμ]+ ?/ ?[a-zµμ]+|/ ?[a-zµμ]+|x ?10\S*)")
_PACKS = re.compile(r"(?<![\d.-])(?P<sign>[<>])?(?P<value>\d{1,3}(?:\.\d)?)[- ]$")
_BEFORE_A_RESULT = re.compile(
    r"(?: ?\(\x04+\))?(?:[ :=|\t]|\b(?:level|test|testing|result|status|is|was|were|are"
    r"|came back|remains)s?\b)*"
)
_OTHER_MARKERS = re.compile(r"(?:(?:/|,? and |,? or |, )\x04+)+")
_ALTERATION = re.compile(
    r"(?: gene)?(?P<variant>(?: (?:[a-z]\d{2,4}[a-z]|exon \d\d?))*)"
    r"(?: (?P<noun>mutation|amplification|rearrangement|fusion|overexpression)s?\b)?"
)
_WORD_BEFORE = re.compile(
    r"\b(?P<word>positive|negative|elevated|raised|increased|high|low|decreased|reduced|normal)"
    r"(?: for)? (?:serum |blood )?$"
)
_WORD_AFTER = re.compile(r"(?:not (?=detected))?[a-z]+(?= *(?:$|[,.;)]|and\b))")
# What "negative" means for a marker. For the others it is the lack of a mutation.
_TESTED_FOR = {
    "her2": ("amplification", "overexpression"),
    "alk": ("rearrangement", "fusion"),
    "ros1": ("rearrangement", "fusion"),
}


@dataclass(frozen=True, slots=True)
class Stated:
    analyte: str
    value: results.Value
    # From its name to its end.
    span: Span
    normal: Interval | None = None
    # "KRAS mutation" is a positive result, and "no KRAS mutation" a negative one.
    can_be_denied: bool = False


class Piece(NamedTuple):
    # A "detail" is a unit, a flag or a reference range that stands apart from its figure.
    kind: Literal["name", "figure", "detail"]
    span: Span
    name: Mention
    values: tuple[Stated, ...] = ()


@dataclass(frozen=True)
class ValueFinder:
    text: str
    # In lower case, with terms masked and dates blanked.
    hidden: str
    terms: Terms

    def pieces(self, mentions: Sequence[Mention]) -> Iterator[Piece]:
        paired = dict(self._pairs(mentions))
        read_to = 0
        for at, name in enumerate(mentions):
            analyte = self.terms.analyte(name.concept.id)
            if analyte is None or name.start < read_to:
                continue
            end = mentions[at + 1].start if at + 1 < len(mentions) else len(self.text)
            if whole := paired.get(name.start) or self._whole(analyte, mentions[at : at + 6]):
                read_to = whole.span[1]
                yield whole
            else:
                yield Piece("name", (name.start, name.end), name)
                if analyte.kind != "qualitative":
                    yield from self.figures(analyte, name, name.end, end)

    def figures(
        self, analyte: Analyte, name: Mention, start: int, end: int, heading_unit: str | None = None
    ) -> list[Piece]:
        """Between `start` and `end`. As in a table's row, unit and range may be on either side."""
        details, unit, limits = self._details(analyte, name, start, end)
        unit, opening = unit or heading_unit, details[-1].span[1] if details else start
        found: list[Piece] = []
        position = opening
        is_pressure = self.text[name.start : name.end].lower().endswith(("bp", "b/p", "pressure"))
        is_pressure &= analyte.id == "systolic_bp" and self.text[name.start] not in "sS"
        pattern = _PRESSURES if is_pressure else _GRADE if analyte.kind == "ordinal" else _FIGURE
        while number := pattern.search(self.hidden, position, end):
            start, position = number.span()
            is_first = _GAP.fullmatch(
                self.hidden, max(opening, start - 200, details[-1].span[1] if details else 0), start
            )
            if not (is_first or _INTRODUCES.search(self.hidden, max(0, start - 20), start)):
                continue
            if is_pressure:
                found.append(self._pressures(name, number))
                continue
            if analyte.kind == "ordinal":
                value, position = self._graded(analyte, start, position)
            else:
                trailing, own_unit, own_limits = self._details(analyte, name, position, end)
                value, position = self._measured(analyte, number, own_unit or unit, trailing)
                if value:
                    details += trailing
                    unit, limits = own_unit or unit, own_limits or limits
            if value:
                normal = limits and results.canonical(analyte, Amount(limits, (value.unit or "",)))
                last = max(position, details[-1].span[1]) if details and limits else position
                stated = Stated(analyte.id, value, (name.start, last), normal)
                found.append(Piece("figure", (start, position), name, (stated,)))
                position = max(position, details[-1].span[1] if details else 0)
        return [*found, *details]

    def _details(
        self, analyte: Analyte, name: Mention, position: int, end: int
    ) -> tuple[list[Piece], str | None, Interval | None]:
        details: list[Piece] = []
        unit = limits = None
        while analyte.kind == "quantity" and (gap := _GAP.match(self.hidden, position, end)):
            start = gap.end()
            if flag := _FLAG.match(self.hidden, start, end):
                position = flag.end()
            elif not unit and start < end and (written := analyte.unit_at(self.text, start)):
                unit, position = written
            elif not limits and (given := _RANGE.match(self.hidden, start, end)):
                if analyte.id == "lvef" and not details and self.hidden[start].isdigit():
                    break  # It is estimated as a range.
                low, high = given["low"] or given["from"], given["high"] or given["to"]
                limits = Interval(
                    low=parse_number(low) if low else None,
                    high=parse_number(high or given["limit"]),
                )
                position = given.end()
                if unit and (again := analyte.unit_at(self.text, position)):
                    position = again[1] if analyte.same_unit(unit, again[0]) else position
            else:
                break
            details.append(Piece("detail", (start, position), name))
        return details, unit, limits

    def _measured(
        self, analyte: Analyte, number: re.Match[str], unit: str | None, trailing: list[Piece]
    ) -> tuple[results.Value | None, int]:
        size, end = parse_number(number["value"]), number.end()
        is_a_change = self.hidden.endswith("from ", 0, number.start())
        if (
            analyte.id == "lvef"
            and not is_a_change
            and (upper := _UPPER_END.match(self.hidden, end))
        ):
            estimate = Interval(low=size, high=int(upper[1]))
            is_narrow = 0 < int(upper[1]) - size <= _WIDEST_ESTIMATE
            trailing.clear()
            return results.measured(
                analyte, Amount(estimate, ("%",))
            ) if is_narrow else results.Value(), upper.end()
        if written := analyte.unit_at(self.text, end):
            unit, end = written
            del trailing[:1]
        elif (marks := _FULL_MARKS.get(analyte.id)) and self.hidden.startswith(marks, end):
            unit, end = analyte.unit, end + len(marks)
        elif _NOT_A_VALUE.match(self.hidden, end):
            return None, end
        elif other := _OTHER_UNIT.match(self.hidden, end):
            trailing.clear()
            return results.Value(), other.end()
        interval = compared(_SIGNS.get(number["sign"], number["sign"]), size)
        unit = analyte.guess_unit(size) if unit is None else unit
        if interval is None or unit is None:
            return results.Value(), end
        return results.measured(analyte, Amount(interval, (unit,))), end

    def _graded(self, analyte: Analyte, start: int, end: int) -> tuple[results.Value | None, int]:
        grade = analyte.result_at(self.text, start)
        if grade is None:
            return None, end
        if more := _SECOND_GRADE.match(self.hidden, grade.end):
            upper = analyte.result_at(self.text, more.start("upper"))
            if upper is None or upper.value < grade.value:
                return results.Value(), more.end()
            return results.Value(Interval(low=grade.value, high=upper.value)), more.end()
        if _NOT_A_VALUE.match(self.hidden, grade.end):
            return None, end
        end = grade.end + self.hidden.startswith("%", grade.end)
        if analyte.id == "nyha" and self.hidden.startswith(" symptoms", end):
            end += len(" symptoms")
        return results.ranked(analyte, grade.value, grade.subdivision), end

    def _pressures(self, name: Mention, found: re.Match[str]) -> Piece:
        is_possible = int(found["systolic_bp"]) > int(found["diastolic_bp"])
        stated = (
            Stated(
                analyte,
                results.Value(results.exactly(int(size)) if is_possible else None),
                (name.start, found.end()),
            )
            for analyte, size in found.groupdict().items()
        )
        return Piece("figure", found.span(), name, tuple(stated))

    def _pairs(self, mentions: Sequence[Mention]) -> Iterator[tuple[int, Piece]]:
        by_end = {each.end: each for each in mentions}
        for pairing in pairings(self.hidden):
            names = [(by_end.get(end), place) for end, place in pairing.places]
            analytes = [
                (n, a, at) for n, at in names if n and (a := self.terms.analyte(n.concept.id))
            ]
            if not analytes or any(analyte.kind != "quantity" for _, analyte, _ in analytes):
                continue
            start, end = pairing.span
            stated = []
            for _, analyte, place in analytes:
                number = _FIGURE.match(self.hidden, place)
                unit = analyte.unit_at(self.text, pairing.span[1])
                unit = (number and analyte.unit_at(self.text, number.end())) or unit
                end = max(end, unit[1] if unit else end)
                if number and (interval := compared(number["sign"], parse_number(number["value"]))):
                    written = unit[0] if unit else analyte.guess_unit(parse_number(number["value"]))
                    value = results.measured(analyte, Amount(interval, (written or "",)))
                    stated.append(Stated(analyte.id, value, pairing.span))
            whole = tuple(replace(each, span=(start, end)) for each in stated)
            yield analytes[0][0].start, Piece("figure", (start, end), analytes[0][0], whole)

    def _whole(self, analyte: Analyte, names: Sequence[Mention]) -> Piece | None:
        """A name and a result that are one phrase: "HER2-negative", "raised LDH"."""
        name, hidden = names[0], self.hidden
        if analyte.kind == "qualitative" and (tested := self._tested(analyte, names)):
            return tested
        near = max(0, name.start - 30)
        link = _BEFORE_A_RESULT.match(hidden, name.end)
        after = _WORD_AFTER.match(hidden, link.end()) if link else None
        if self.text[name.start : name.start + 4].lower() == "pack":
            packs = _PACKS.search(hidden, near, name.start)
            if packs is None:
                return None
            value = results.Value(compared(packs["sign"], float(packs["value"])))
            span = packs.start(), name.end
        elif (
            analyte.id == "lvef"
            and _BRACKETED_FIGURE.match(hidden, name.end)
            or link
            and _FIGURE.match(hidden, link.end())
            or hidden.startswith(" of ", name.end)
        ):
            return None
        elif after and (result := results.result_in_words(after[0])):
            value, span = results.Value(result=result), (name.start, after.end())
        elif before := _WORD_BEFORE.search(hidden, near, name.start):
            value = results.Value(result=results.result_in_words(before["word"]))
            span = before.start(), name.end
        else:
            return None
        is_normal = value.result == "normal" and not _NOT_QUITE.search(hidden, near, span[0])
        if analyte.id == "lvef" and is_normal:
            value = results.Value(Interval(low=analyte.normal_low), "normal", unit=analyte.unit)
        if analyte.kind == "qualitative" and value.result in ("positive", "negative"):
            value = results.ranked(analyte, value.result == "positive")
        return Piece("figure", span, name, (Stated(analyte.id, value, span),))

    def _tested(self, analyte: Analyte, names: Sequence[Mention]) -> Piece | None:
        """A stated result outranks the bare word: "KRAS mutation not detected" is negative."""
        name = names[0]
        others = _OTHER_MARKERS.match(self.hidden, name.end)
        named = _ALTERATION.match(self.hidden, others.end() if others else name.end)
        link = named and _BEFORE_A_RESULT.match(self.hidden, named.end())
        if not (named and link):
            return None
        result = analyte.result_at(self.text, named.end()) or analyte.result_at(
            self.text, link.end()
        )
        is_mutated = result is None and named["noun"] is not None
        rank, end = (result.value, result.end) if result else (1, named.end())
        sharing = [self.terms.analyte(each.concept.id) for each in names if each.start < end]
        markers = [each for each in sharing if each and each.kind == "qualitative"]
        if not (result or is_mutated) or len(markers) < len(sharing):
            return None
        stated, is_either = [], bool(others and " or " in others[0])
        for marker in markers:
            # Lacking one variant, or one kind of change, is not being negative.
            kinds = _TESTED_FOR.get(marker.id, ("mutation",))
            is_usual = named["noun"] in (None, *kinds)
            speaks_for_all = is_usual and not named["variant"]
            is_read = is_usual and not is_either if rank else speaks_for_all
            value = results.ranked(marker, rank) if is_read else results.Value()
            stated.append(
                Stated(
                    marker.id,
                    value,
                    (name.start, end),
                    None,
                    bool(rank and named["noun"] and speaks_for_all),
                )
            )
        return Piece("figure", (name.start, end), name, tuple(stated))

"""The numbers in a claim: fold changes, p values and counts of genes."""

import re
from dataclasses import dataclass
from math import log2

from vouchline_workflows.research.claim_wording import HIGHER, LOWER, Direction, directions_in

_NUMBER = r"[-−+]?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)(?:[eE][-−+]?\d+)?"
_BOUNDS = "more than|over|above|at least|fewer than|less than|under|below"
_ROUGHLY = "about|around|nearly|almost|approximately|roughly|~"
_IS = (
    rf"\|?(?:[ -]?values?)?\s*(?:of |is |was )?(?P<how>[<>≤≥=:]{{1,2}}|{_BOUNDS}|{_ROUGHLY})?\s*"
    rf"(?P<number>{_NUMBER})"
)
_HOW_MANY = rf"(?:(?P<how>\b(?:{_BOUNDS}|{_ROUGHLY})|[<>≤≥~]) ?)?(?<![\w.,])"
LOG_CHANGE = re.compile(rf"(?i)(?P<size>\|)?(?:log[2₂]?[ (-]?(?:fold[ -]?change|FC)\)?|\bLFC){_IS}")
ADJUSTED_P = re.compile(
    rf"(?i)(?P<cut>\bat (?:an? )?)?\b(?:(?:adj(?:usted|\.)?|corrected) p|p[ .-]?adj(?:usted)?|FDR"
    rf"|false discovery rate|q){_IS}(?P<percent> ?%)?"
)
RAW_P = re.compile(rf"(?i)\bp(?!\d){_IS}")
_FOLD = re.compile(rf"(?i){_HOW_MANY}(?P<number>{_NUMBER})(?:[ -]?fold| times| ?[x×])(?!\w)")
_PLAIN_CHANGE = re.compile(rf"(?i)\b(?:fold[ -]?change|FC){_IS}")
_GENES = r"(?:genes?|DEGs?|transcripts?)\b"
_COUNT = re.compile(
    rf"(?i){_HOW_MANY}(?<!\w-)(?P<number>\d+(?:,\d{{3}})*|no(?= (?:\S+ ){{0,2}}{_GENES}))"
    rf"(?= (?:(?:out )?of (?:the )?[\d,]+ )?(?:[^\W\d][\w-]* ){{0,5}}?{_GENES}"
    rf"| (?:(?:is|was|are|were|significantly) )*(?:{HIGHER}|{LOWER})\b)"
)
_A_LABEL = re.compile(r"(?i)\b(?:day|week|month|hour|stage|fig\.?|figure|table|top) $")
_UNCHECKED = re.compile(
    r"(?i)[\d.]+ ?(?:%|per ?cent)|\w*-?fold\b(?![ -]?change)|\b(?:doubled?|halved|tripled?)\b"
    r"|\b(?:most|least|top|largest|strongest|highest|lowest|the only|respectively"
    r"|hundreds?|thousands?)\b"
)
_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_RAISED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")


@dataclass(frozen=True)
class Row:
    change: float | None
    pvalue: float | None
    padj: float | None

    @property
    def direction(self) -> Direction:
        return "higher" if (self.change or 0) > 0 else "lower"


def in_digits(text: str) -> str:
    """With "twofold" as 2-fold, and 3 × 10⁻⁸ as 3e-8."""
    text = re.sub(r"(?<=\d) ?[x×*] ?10\^?(?=[-−]\d)", "e", text.translate(_RAISED))
    text = re.sub(r"\b10\^(?=[-−]\d)", "1e", re.sub(r"(?i)\btwice\b", "2-fold", text))
    for number, word in enumerate(_WORDS, 2):
        text = re.sub(rf"(?i)\b{word}(?:[ -]?fold| times)\b", f"{number}-fold", text)
        text = re.sub(rf"(?i)(?<!-)\b{word}(?= {_GENES})", str(number), text)
    return text


def without_numbers(text: str) -> str:
    """Everything else keeps its place."""
    return _blanked(text, LOG_CHANGE, ADJUSTED_P, RAW_P, _PLAIN_CHANGE, _FOLD)


def counts_in(text: str) -> list[re.Match[str]]:
    found = _COUNT.finditer(without_numbers(text))
    return [each for each in found if not _A_LABEL.search(text[: each.start("number")])]


def unchecked_in(text: str) -> str | None:
    """A quantity or a rank that no rule here holds against the table."""
    found = _UNCHECKED.search(re.sub(r"(?i)\bat least\b", "", without_numbers(text)))
    return found[0] if found else None


def value(found: re.Match[str]) -> float:
    written = found["number"].lower().replace("−", "-").replace(",", "")
    scale = 100 if found.groupdict().get("percent") else 1
    return 0 if written == "no" else float(written) / scale


def holds(found: re.Match[str], actual: float, tolerance: float) -> bool:
    how, said = (found["how"] or "=").strip().lower(), value(found)
    is_a_cut = any(map(found.groupdict().get, ("cut", "percent"))) and how in "=:"
    if is_a_cut or how[0] in "<≤" or how in ("below", "under", "less than", "fewer than"):
        return actual <= said
    if how[0] in ">≥" or how in ("above", "over", "more than", "at least"):
        return actual >= said
    digits, _, exponent = found["number"].lower().replace("−", "-").partition("e")
    rounding = 0.5 * 10.0 ** max(min(int(exponent or 0) - len(digits.partition(".")[2]), 300), -320)
    tolerance = tolerance if how in "=:" else 0.1
    return abs(actual - said) <= max(tolerance * abs(actual), rounding if said else 1e-300)


def least_change(text: str) -> float:
    """The log2 fold change that a count of genes asks for."""
    sizes = [abs(value(each)) for each in LOG_CHANGE.finditer(text)]
    return max((*sizes, *(abs(log2(abs(value(e)) or 1)) for e in _folds(text))), default=0)


def numbers_agree(text: str, row: Row, *, is_flipped: bool) -> bool:
    tests = (
        (ADJUSTED_P.finditer(text), row.padj),
        (RAW_P.finditer(_blanked(text, ADJUSTED_P)), row.pvalue),
    )
    if not all(holds(each, 1 if p is None else p, 0.1) for said, p in tests for each in said):
        return False
    if row.change is None:
        return True
    signed = -row.change if is_flipped else row.change
    for each in LOG_CHANGE.finditer(text):
        is_unsigned = each["size"] or (value(each) > 0 and directions_in(text))
        if not holds(each, abs(signed) if is_unsigned else signed, 0.02):
            return False
    times = 2 ** min(abs(signed), 100)
    # A fall to a quarter is written as 4, as 0.25 and as -4.
    ratios = (times, 1 / times, -times) if signed < 0 else (times,)
    return all(holds(e, ratios[_form(e) % len(ratios)], 0.1) for e in _folds(text))


def _form(fold: re.Match[str]) -> int:
    return 2 if value(fold) < 0 else int(value(fold) < 1)


def _folds(text: str) -> list[re.Match[str]]:
    text = _blanked(text, LOG_CHANGE)
    return [*_PLAIN_CHANGE.finditer(text), *_FOLD.finditer(text)]


def _blanked(text: str, *patterns: re.Pattern[str]) -> str:
    for pattern in patterns:
        text = pattern.sub(lambda each: "_" * len(each[0]), text)
    return text

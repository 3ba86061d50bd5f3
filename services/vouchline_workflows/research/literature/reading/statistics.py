"""The p values and confidence intervals in a passage, and what they show."""

import re
from dataclasses import dataclass

from vouchline_workflows.research.claim_wording import Direction

ALPHA = 0.05

_NUMBER = r"[-−–]?(?:\d{1,6}(?:[.·]\d{1,6})?|\.\d{1,6})"
_P_VALUE = re.compile(
    r"(?i)\bps?(?:[\s-]{0,2}values?)?(?:\sfor\s\w{1,12}|[\s-]?trend)?\s{0,3}"
    r"(?P<sign><=|>=|=\s?<|[<>=≤≥⩽:]|of|was)\s{0,3}"
    r"(?:(?P<value>[01]?[.,·]\d{1,12}|\d)(?P<tiny>\s?(?:e|[x×]\s?10\^?)\s?[-−–⁻])?|n\.?s\b)"
)
_INTERVAL = re.compile(
    r"(?i)(?:(?<![a-z])CIs?|confidence intervals?)(?:\s?95\s?%)?(?:\s?[\[(]CI[\])])?[\s:,=(\[]{0,5}"
    rf"(?:of\s|from\s)?(?P<low>{_NUMBER})%?\s{{0,2}}(?:to|[,;–−-])\s{{0,2}}\+?(?P<high>{_NUMBER})"
)
_RATIO = re.compile(
    r"(?:\b(?:a?OR|a?HR|a?RR|IRR|AOR|AHR)s?\b|(?i:(?:odds|hazard|risk|rate) ratio|relative risk))"
    rf"[^\d;]{{0,45}}?(?:95\s?%[^\d;]{{0,12}}?)?(?P<value>{_NUMBER})"
)
_CONTRAST = re.compile(
    r"(?i)differen|\b(?:[sw]?md|effect|by|than|compared|reduc\w+|increas\w+|β|coefficient)\b"
)


@dataclass(frozen=True)
class Statistic:
    place: int
    significant: bool


def statistics_in(text: str) -> list[Statistic]:
    """Intervals count only where no p value is given, and only those of a contrast."""
    p_values = [Statistic(each.start(), _is_small(each)) for each in _P_VALUE.finditer(text)]
    return p_values or [
        Statistic(each.start(), _excludes_no_effect(each))
        for each in _INTERVAL.finditer(text)
        if _RATIO.search(text, 0, each.start()) or _CONTRAST.search(text, 0, each.start())
    ]


def direction_of_ratio(text: str, after: int = 0) -> Direction | None:
    found = _RATIO.search(text, after) or _RATIO.search(text)
    if found is None or number_in(found["value"]) == 1:
        return None
    return "higher" if number_in(found["value"]) > 1 else "lower"


def _is_small(found: re.Match[str]) -> bool:
    if found["value"] is None or found["sign"][0] in ">≥":
        return False
    return bool(found["tiny"]) or number_in(found["value"]) <= ALPHA


def _excludes_no_effect(found: re.Match[str]) -> bool:
    low, high = sorted((number_in(found["low"]), number_in(found["high"])))
    is_ratio = low > 0 and _RATIO.search(found.string, max(found.start() - 70, 0), found.start())
    return not low <= (1 if is_ratio else 0) <= high


def number_in(text: str) -> float:
    return float(re.sub("[−–]", "-", re.sub("[,·]", ".", text)))

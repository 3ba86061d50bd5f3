"""Tells a paper's own findings from its background, its methods and its talk of other studies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from vouchline_workflows.research.literature.bibliography import Paper
from vouchline_workflows.research.literature.reading.sentences import sentences_in
from vouchline_workflows.research.literature.reading.statistics import statistics_in
from vouchline_workflows.research.literature.reading.terms import Words

Part = Literal["results", "conclusions", "discussion", "methods", "background", "other", "unknown"]

_TITLES: tuple[tuple[Part, str], ...] = (
    ("results", r"\bresults?\b|\bfindings\b"),
    ("conclusions", r"conclu|interpretation"),
    ("discussion", r"discussion|limitation"),
    ("methods", r"method|\bdesign\b|statistical analys|experimental (?:proc|section)"),
    ("background", r"introduction|background|objective|\baims?\b|purpose"),
    ("other", r"acknowledg|funding|competing|conflicts? of|contributions|abbreviations"),
)
_WEIGHTS: dict[Part, float] = {
    "results": 1,
    "conclusions": 0.85,
    "unknown": 0.85,
    "discussion": 0.7,
}
# Shorter ones are headings and cells, and longer ones are tables.
_SHORTEST, _LONGEST = 25, 900
_LABEL = re.compile(r"(?:[A-Z][A-Za-z]{2,12})(?: (?:and |AND |& )?[A-Za-z]{3,12}){0,2}:\s+")
_OF_OTHERS = re.compile(
    r"\bet al\b|\[\d{1,3}(?:[,–-]\s?\d{1,3}){0,9}\](?=\s?[.,;]|\Z)|[A-Z][a-z]+,? \(?(?:19|20)\d\d\)"
    r"|(?i:\b(?:previous|prior|earlier|other|recent|another|several|many|some|published) (?:\w+ )?"
    r"(?:stud(?:y|ies)|trials?|reports?|work|research|reviews?|meta-analys[ie]s|authors)"
    r"|\b(?:has|have) (?:\w+ )?(?:been )?(?:shown|reported|suggested)|\bis known to|\btheir study"
    r"|and colleagues|\bpreviously (?:shown|reported|found|showed))"
)
_OURS = re.compile(
    r"(?i)\b(?:(?:we|here we) (?:\w+ )?(?:found|observed|show|showed|demonstrated?|saw)"
    r"|(?:our|this|present|current) (?:study|trial|results|findings|data|analysis|review))\b"
)
_NO_FINDING = re.compile(
    r"(?i)\b(?:hypothesi[sz]|aim(?:ed|s)? (?:to|of|was)|whether|sought to|sample size|powered to"
    r"|(?:further|future|more|larger) (?:\w+ )?(?:studies|research|trials)|will be"
    r"|(?:outcome|end\s?point)s? (?:measures? )?(?:were|included)(?! (?:not|sig|sim))"
    r"|(?:was|were) (?:considered|defined|calculated|used to|randomly|randomi[sz]ed to)"
    r"|we (?:assessed|examined|investigated|evaluated|tested|compared))"
    r"|\Ato (?:\w+ ){1,3}(?:the|if) |\?\Z"
)
_AT_BASELINE = re.compile(
    r"(?i)\b(?:at baseline|(?:baseline|demographic) characteristics"
    r"|at (?:study )?(?:entry|enrol+ment))\b"
)


@dataclass(frozen=True)
class Candidate:
    start: int
    end: int
    text: str
    words: Words
    # How likely it is the paper's own finding, up to 1.
    weight: float
    # It reports a statistical test.
    tested: bool


def candidates_in(paper: Paper) -> tuple[list[Candidate], str]:
    """With the text that tells of this study, methods included."""
    candidates, own = [], [paper.title]
    for start, end, part in _sentences(paper):
        text = paper.text[start:end]
        of_others = _OF_OTHERS.search(text) and not _OURS.search(text)
        if part in ("results", "methods") or not (of_others or part in ("discussion", "other")):
            own.append(text if part != "background" or _NO_FINDING.search(text) else "")
        tested = bool(statistics_in(text) or re.search("(?i)significan", text))
        weight = _WEIGHTS.get(part, 0.6 if _OURS.search(text) else 0)
        if of_others or _NO_FINDING.search(text):
            weight *= 0.5 if tested and part == "results" else 0
        if _AT_BASELINE.search(text):
            weight *= 0.6
        if weight and _SHORTEST <= len(text) <= _LONGEST:
            candidates.append(Candidate(start, end, text, Words(text), weight, tested))
    return candidates, "\n".join(own)


def parts_in(paper: Paper) -> Iterator[tuple[int, int, Part]]:
    """A section whose title says nothing is taken to go on from the one before."""
    runs: list[tuple[int, int, str]] = []
    for section in paper.sections:
        # A sentence may run over the end of a page.
        start = runs.pop()[0] if runs and runs[-1][2] == section.title else section.start
        runs.append((start, section.end, section.title))
    part: Part = "unknown"
    for start, end, title in runs:
        named = next(filter(None, map(_part_named, title.split(" / "))), None)
        goes_on = part in ("results", "methods", "discussion") and "abstract" not in title.lower()
        part = named or (part if goes_on else "unknown")
        yield start, end, part


def _sentences(paper: Paper) -> Iterator[tuple[int, int, Part]]:
    for offset, last, of_section in parts_in(paper):
        text, part = paper.text[offset:last], of_section
        for start, end in sentences_in(text):
            # An abstract often has its headings in its text.
            label = _LABEL.match(text, start, end) if of_section == "unknown" else None
            if label and (named := _part_named(label[0])):
                start, part = label.end(), named
            yield offset + start, offset + end, part


def _part_named(title: str) -> Part | None:
    return next((part for part, words in _TITLES if re.search(words, title.lower())), None)

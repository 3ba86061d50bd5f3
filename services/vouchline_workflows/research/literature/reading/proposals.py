"""Proposes the sentences in which a paper reports its own finding on a claim."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from vouchline_contracts.views.literature import Assertion, Effect
from vouchline_workflows.research.literature.bibliography import Paper
from vouchline_workflows.research.literature.evidence import Bearing
from vouchline_workflows.research.literature.reading.arms import REFERENCE
from vouchline_workflows.research.literature.reading.assertions import completed, parts_of
from vouchline_workflows.research.literature.reading.effects import (
    BETWEEN_ARMS,
    CHANGE,
    Comparison,
    comparison_of,
    effect_on,
)
from vouchline_workflows.research.literature.reading.findings import Candidate, candidates_in
from vouchline_workflows.research.literature.reading.statistics import statistics_in
from vouchline_workflows.research.literature.reading.terms import Words, abbreviations_in

# Of the words of the outcome in a sentence, and of the intervention in the paper.
_LEAST_OF_OUTCOME = 0.5
_LEAST_OF_INTERVENTION = 0.4
# How far below the best a further proposal may score.
_WORTH_READING = 0.7
_FOR_AN_EFFECT = 0.4
_MOST_READ = 20
_ARM = re.compile(r"(?i)\b(?:groups?|arms?|treatments?|interventions?)\b")
_OTHER_FACTOR = re.compile(r"(?i)\b(?:associat|correlat|predict|(?:fe)?males?\b|sex\b|age\b)")
_WITHIN_AN_ARM = re.compile(r"(?i)\b(?:(?:to|with|than|vs\.?) baseline|over time|within[- ]group)")
_NUMBER = re.compile(r"\d+\.\d+|\d{2,}")


@dataclass(frozen=True)
class Proposal:
    start: int
    end: int
    direction: Bearing


@dataclass(frozen=True)
class _Reading:
    """What every claim needs of a paper."""

    candidates: list[Candidate]
    abbreviations: list[tuple[str, str]]
    # Of the parts that tell of this study.
    own_words: Words


@dataclass(frozen=True)
class _Scored:
    candidate: Candidate
    effect: Effect | None
    score: float


def propose(
    claim: Assertion, paper: Paper, most: int = 2, synonyms: Sequence[Sequence[str]] = ()
) -> list[Proposal]:
    """The best first."""
    claim, reading = completed(claim), _reading(paper)
    asked = _asked(claim, [*synonyms, *reading.abbreviations])
    treated = asked.arms.intervention
    if treated and reading.own_words.share_of(treated) < _LEAST_OF_INTERVENTION:
        return []
    scored = _ranked(asked, reading.candidates)
    chosen: list[_Scored] = []
    for each in scored:
        if len(chosen) < most and not any(_repeats(each, x) for x in chosen):
            chosen.append(each)
    return [
        Proposal(one.start, one.end, _bearing(claim, each.effect, one.text))
        for each in chosen
        for one in [each.candidate]
    ]


def bearing_of(claim: Assertion, passage: str, synonyms: Sequence[Sequence[str]] = ()) -> Bearing:
    """Neutral when the passage is about something else, or doesn't say what was found."""
    claim = completed(claim)
    asked = _asked(claim, [*synonyms, *abbreviations_in(passage)])
    if Words(passage).share_of(asked.outcome) < _LEAST_OF_OUTCOME:
        return "neutral"
    effect = effect_on(asked, passage)
    return (
        _bearing(claim, effect, passage) if _is_of_the_arms(asked, passage, effect) else "neutral"
    )


def _asked(claim: Assertion, synonyms: Sequence[Sequence[str]]) -> Comparison:
    outcome = claim.outcome or claim.text
    return comparison_of(claim.intervention, claim.comparator, outcome, synonyms)


def _bearing(claim: Assertion, found: Effect | None, passage: str) -> Bearing:
    if found is None or not (claim.effect or claim.outcome):
        return "neutral"
    if claim.effect:
        return "supports" if found == claim.effect else "contradicts"
    if found == "no_difference":
        return "contradicts"
    if not parts_of(claim.text).benefit:
        return "supports"
    # Which way is the better is unknown, so only the paper's own verdict tells.
    praised = any(each.lastgroup == "better" for each in CHANGE.finditer(passage))
    return "supports" if praised and found == "higher" else "neutral"


@lru_cache(maxsize=4)
def _reading(paper: Paper) -> _Reading:
    candidates, own_text = candidates_in(paper)
    return _Reading(candidates, abbreviations_in(paper.text), Words(own_text))


def _ranked(asked: Comparison, candidates: list[Candidate]) -> list[_Scored]:
    """Reading an effect is slow, so it stops at those that can no longer be worth reading."""
    hopeful = [
        (share**2 * each.weight, _promise(asked, each), each)
        for each in candidates
        if (share := each.words.share_of(asked.outcome)) >= _LEAST_OF_OUTCOME
    ]
    hopeful.sort(key=lambda each: -each[0] * (each[1] + _FOR_AN_EFFECT))
    scored, least = [], 0.0
    for fit, promise, candidate in hopeful[:_MOST_READ]:
        if fit * (promise + _FOR_AN_EFFECT) < least:
            break
        effect = effect_on(asked, candidate.text)
        if (effect or candidate.tested) and _is_of_the_arms(asked, candidate.text, effect):
            score = fit * (promise + _FOR_AN_EFFECT * bool(effect))
            scored.append(_Scored(candidate, effect, score))
            least = max(least, _WORTH_READING * score)
    return sorted((each for each in scored if each.score >= least), key=lambda each: -each.score)


def _promise(asked: Comparison, candidate: Candidate) -> float:
    """Higher for a tested comparison that names its arms."""
    text, words, arms = candidate.text, candidate.words, asked.arms
    between = bool(BETWEEN_ARMS.search(text))
    return (
        1
        + 0.4 * words.share_of(arms.intervention)
        + 0.15 * len({arm for _, arm in arms.mentions(text)})
        + 0.3 * (between or bool(REFERENCE.search(text)))
        + 0.4 * candidate.tested
        - 0.3 * (not between and bool(_WITHIN_AN_ARM.search(text)))
    )


def _is_of_the_arms(asked: Comparison, text: str, effect: Effect | None) -> bool:
    """The outcome may also vary with something else, such as age."""
    if not asked.arms.intervention or asked.arms.mentions(text) or _ARM.search(text):
        return True
    # A bare "pain did not differ" leaves the arms understood.
    return not _OTHER_FACTOR.search(text) and (
        effect == "no_difference" or bool(statistics_in(text))
    )


def _repeats(one: _Scored, other: _Scored) -> bool:
    """An abstract and a conclusion restate the results, with the same numbers or with none."""
    if one.effect and other.effect and one.effect != other.effect:
        return False
    mine, theirs = (
        {*_NUMBER.findall(each.candidate.text)} - {"95", "0.05"} for each in (one, other)
    )
    return 2 * len(mine & theirs) >= min(len(mine), len(theirs))

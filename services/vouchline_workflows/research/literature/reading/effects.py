"""What a passage found: more of an outcome with an intervention, less, or no difference."""

import re
from dataclasses import dataclass
from itertools import pairwise

from vouchline_contracts.views.literature import Effect
from vouchline_workflows.research.claim_wording import Direction
from vouchline_workflows.research.literature.reading.arms import REFERENCE, Arms
from vouchline_workflows.research.literature.reading.outcomes import better_when, opposite
from vouchline_workflows.research.literature.reading.sentences import (
    clauses_in,
    sentences_in,
    without_brackets,
)
from vouchline_workflows.research.literature.reading.statistics import (
    direction_of_ratio,
    statistics_in,
)
from vouchline_workflows.research.literature.reading.terms import (
    Synonyms,
    Term,
    Words,
    apart_from,
    terms_of,
)

# Longer runs without a break are tables, which these rules can't read.
_LONGEST_CLAUSE = 1500

CHANGE = re.compile(
    r"(?i)\b(?!(?<=\bor\s)(?:more|less|greater|higher|longer)\b)(?:(?P<lower>"
    r"lower\w*|less|fewer|smaller|shorte\w+|decreas\w+|reduc\w+|declin\w+|fell"
    r"|drop(?:s|ped)?|diminish\w+|attenuat\w+|suppress\w+|inhibit(?:s|ed)?|prevent(?:s|ed|ing)?"
    r"|protect\w+|alleviat\w+|reliev\w+|slow(?:s|ed|er)|lost|halve[sd]|avoid(?:s|ed)|lowest|earlier"
    r"|(?:inverse|negative)(?:ly)?(?=\s(?:associat|correlat|relat))|down-?regulat\w+|blunt\w+)"
    r"|(?P<higher>higher|highest|greater|more|larger|longer|increas\w+|elevat\w+|rais(?:es?|ed)"
    r"|rose|rises?|enhanc\w+|prolong\w+|gain(?:s|ed)|doubled|augment\w+|boost\w+|stronger|heavier"
    r"|positive(?:ly)?(?=\s(?:associat|correlat|relat))|up-?regulat\w+|promote[sd]|cause[sd]"
    r"|exceed\w+|risk factor)|(?P<faster>faster|quicker|accelerat\w+)"
    r"|(?P<better>improv\w+|better|superior|outperform\w+|benefi\w+|effective|efficacious|favou?r\w*"
    r"|ameliorat\w+)|(?P<worse>wors\w+|poorer|inferior|deteriorat\w+|impair(?:s|ed)|aggravat\w+))\b"
)
NO_DIFFERENCE = re.compile(
    r"(?i)(?:(?:\b(?:no|not(?!\s(?:only|receiv|tak|given|treated))|never|cannot|lack\sof|absence\sof"
    r"|fail\w{0,3}\sto)|n['’]t)\s(?:(?!(?:ha[sd]|was|were|is|are|showed|than|and)\s)[\w/-]{1,25}\s)"
    r"{0,4}?|\b(?:neither|nor|none)\s(?:[\w,/-]{1,25}\s){0,5}?|\bwithout\s(?:any\s|an?\s)?)"
    r"(?:signific|statistical|differ|effect|chang|affect|alter|associat|correlat|relat|influenc"
    r"|impact|increas|decreas|reduc|improv|lower|higher|greater|better|superior|benefi|prevent"
    r"|protect|modif|var[yi]|prolong|shorten|rais|enhanc|advantage|link|predict|cause|worsen|reliev)"
    r"|\b(?:non[\s-]?|in)signific|\b(?:similar(?!ly,|\s(?:manner|way))|comparable|equivalent\sto"
    r"|identical|equally|(?:was|were|is|are|remained)\s(?:the\ssame|equal|equivalent|stable)"
    r"|un(?:changed|affected|altered|related)|ineffective|non-?inferior"
    r"|little\s(?:or\sno\s)?(?:effect|differ)|(?<!\()n\.?s\b(?!\sgroup))"
)
_SIGNIFICANT = re.compile(r"(?i)\bsignifican")
_TREND = re.compile(r"(?i)\b(?:trend(?:ed)? to|tend(?:ed|ency)|numerically|borderline|marginally)")
_REFERS_BACK = re.compile(
    r"(?i)\b(?:(?:the|this|these|that)\s(?:\w+\s){0,2}(?:differences?|reductions?|increases?|effects?"
    r"|changes?|association|comparisons?)|this|it)\s(?:\w+\s){0,3}(?:was|were|did|is|failed)\b"
    r"|\A\W*(?:but|although|though)\s(?:not|non-?|in)\s?(?:statistically\s)?signific"
    r"|differences?\sbetween\s(?:the\s)?(?:\w+\s)?(?:groups|arms)\W*\Z"
)
BETWEEN_ARMS = re.compile(
    r"(?i)\bbetween[\s-](?:\w+\s){0,3}(?:groups?|arms?|treatments?|conditions|interventions|them)\b"
)
_OF_SOMETHING = re.compile(r"(?i)\b(?:in|for|regarding|of|on)\s(?!each|any|either|both|all)")
_IN_BOTH_ARMS = re.compile(
    r"(?i)\b(?:in|for|within)\s(?:both|all|each)\s(?:\w+\s){0,4}(?:group|arm)"
)
_AMOUNT = re.compile(r"(?i)greater|larger|more|higher|smaller|less|lower|better")
_LOW_EXPOSURE = re.compile(r"(?i)\b(?:low(?:er)?|less|reduced|lack of)\s\Z")
_HIGH_EXPOSURE = re.compile(r"(?i)\b(?:high(?:er)?|more|greater|increased)\s\Z")
_LOW_STEMS = {each.stem for each in terms_of("low lower less")}
_ELLIPSIS = re.compile(r"(?i)\W*(?:but|and|though|although)\s(?:not|no)\b")


@dataclass(frozen=True)
class Comparison:
    """What is asked of a passage."""

    arms: Arms
    outcome: tuple[Term, ...]
    outcome_name: str


def comparison_of(
    intervention: str | None, comparator: str | None, outcome: str | None, synonyms: Synonyms = ()
) -> Comparison:
    treated, control, measured = (
        terms_of(x, synonyms) for x in (intervention, comparator, outcome)
    )
    arms = Arms(apart_from(treated, measured) or treated, apart_from(control, measured))
    return Comparison(arms, measured, outcome or "")


def effect_on(asked: Comparison, passage: str) -> Effect | None:
    """The passage is taken to be about the outcome. A change that isn't significant is none."""
    clauses = _clauses(passage)
    shares = [Words(each).share_of(asked.outcome) for each in clauses]
    best = max(shares, default=0)
    ranked = sorted(
        range(len(clauses)), key=lambda at: (-shares[at], _is_aside(asked, clauses[at]))
    )
    for at in ranked:
        # Another outcome's clause says nothing, unless it carries on from this one's.
        about_it = shares[at] >= best / 2 or (at > 0 and shares[at - 1] == best)
        if about_it and (effect := _effect_of(asked, clauses, at)):
            return effect
    return None


def _clauses(passage: str) -> list[str]:
    sentences = (" ".join(passage[start:end].split()) for start, end in sentences_in(passage))
    return [
        each[start:end][:_LONGEST_CLAUSE] for each in sentences for start, end in clauses_in(each)
    ]


def _is_aside(asked: Comparison, clause: str) -> bool:
    """It tests nothing, or tells only how the comparator fared."""
    arms = {arm for _, arm in asked.arms.mentions(clause)}
    alone = arms == {"comparator"} and not REFERENCE.search(clause)
    return alone or _significance(clause, 0) is None


def _denies_a_difference(clause: str) -> bool:
    """Between the arms, and with no outcome of its own."""
    bare = without_brackets(clause)
    sums_up = BETWEEN_ARMS.search(bare) and not _OF_SOMETHING.search(bare)
    return bool(sums_up) and _significance(clause, 0) is False


def _effect_of(asked: Comparison, clauses: list[str], at: int) -> Effect | None:
    clause = clauses[at]
    place = _place_of(asked.outcome, clause)
    significant = _significance(clause, place)
    following = clauses[at + 1] if at + 1 < len(clauses) else ""
    if _REFERS_BACK.search(following) or (
        significant is None and following.startswith((";", ", with"))
    ):
        later = _significance(following, 0)
        significant = significant if later is None else later
    compares = REFERENCE.search(clause) or BETWEEN_ARMS.search(clause)
    settled = significant and compares
    if significant is False or (
        not settled and any(map(_denies_a_difference, clauses[at + 1 : at + 3]))
    ):
        return "no_difference"
    if _IN_BOTH_ARMS.search(clause) and not compares:
        return None
    direction = _direction(asked, clause, place, bool(significant))
    if direction is None and significant and following:
        return _direction(asked, following, 0, True)
    return direction


def _place_of(outcome: tuple[Term, ...], clause: str) -> int:
    """Where the outcome's words stand thickest."""
    found = Words(clause).mentions(outcome)
    weights = {term.stem: term.weight for term in outcome}

    def thickness(start: int) -> float:
        near = {each.stem for each in found if start <= each.start < start + 40}
        return sum(weights.get(stem, 1) for stem in near)

    return max((each.start for each in found), key=thickness, default=0)


def _significance(clause: str, place: int) -> bool | None:
    statistics = statistics_in(clause)
    denial = NO_DIFFERENCE.search(without_brackets(clause))
    if statistics:
        own = next((each for each in statistics if each.place >= place), statistics[-1])
        # Such a p value is of another comparison, as against baseline.
        overruled = denial and denial.start() < own.place and "signific" in denial[0].lower()
        return own.significant and not (overruled and own is statistics[0])
    if NO_DIFFERENCE.search(clause) or _ELLIPSIS.match(clause) or _TREND.search(clause):
        return False
    return True if _SIGNIFICANT.search(clause) else None


def _direction(asked: Comparison, clause: str, place: int, significant: bool) -> Direction | None:
    words = Words(clause)
    exposures = [each.start for each in words.mentions(asked.arms.intervention)]
    named = _named_changes(asked, words)
    changes = [
        each
        for each in CHANGE.finditer(clause)
        if each.start() not in named and not _is_a_dose(each, exposures)
    ]
    if not changes:
        by_ratio = direction_of_ratio(clause, place)
        return by_ratio or (asked.arms.direction_by_numbers(clause, place) if significant else None)
    change = _governing(changes, place)
    direction = _meaning(change, asked.outcome_name)
    if change.lastgroup in ("better", "worse") and better_when(asked.outcome_name) is None:
        return asked.arms.direction_by_numbers(clause, place) or direction
    if _is_lessened(change, changes):
        direction = opposite(direction)
    if _is_of_the_other_extreme(asked, clause[: change.start()]):
        direction = opposite(direction)
    subject = asked.arms.subject_of(clause, change.start())
    return opposite(direction) if subject == "comparator" else direction


def _is_of_the_other_extreme(asked: Comparison, subject: str) -> bool:
    """It speaks of "low vitamin D" where plain "vitamin D" was asked, or of high for low."""
    terms = [each for each in asked.arms.intervention if each.stem not in _LOW_STEMS]
    exposures = Words(subject).mentions(terms)
    if not exposures:
        return False
    other = _LOW_EXPOSURE if len(terms) == len(asked.arms.intervention) else _HIGH_EXPOSURE
    return bool(other.search(subject, 0, exposures[0].start))


def _named_changes(asked: Comparison, words: Words) -> set[int]:
    """Words of change that are part of a name: "lower limb pain", "reduction in weight"."""
    named = set()
    for name in (asked.outcome, asked.arms.intervention, asked.arms.comparator):
        own = {*words.mentions(name)}
        for one, other in pairwise(words.all):
            # "Higher with iron" is no name, though "higher iron" is.
            apart = other.start > one.end + 1 and _AMOUNT.fullmatch(one.stem)
            if one in own and other in own and not apart:
                named |= {one.start, other.start}
    return named


def _is_a_dose(change: re.Match[str], exposures: list[int]) -> bool:
    """As in "higher coffee intake" or "more than 5"."""
    if not _AMOUNT.fullmatch(change[0]):
        return False
    return change.end() + 1 in exposures or bool(
        re.match(r" than \d", change.string[change.end() : change.end() + 7])
    )


def _governing(changes: list[re.Match[str]], place: int) -> re.Match[str]:
    """The nearest to the outcome, but the last word of "a greater reduction"."""

    def distance(change: re.Match[str]) -> int:
        return place - change.end() if change.start() < place else change.start() - place + 10

    nearest = min(changes, key=distance)
    for each in changes:
        leads = _AMOUNT.fullmatch(nearest[0]) or nearest.lastgroup == "better"
        if leads and 0 < each.start() - nearest.end() <= 12 and not _AMOUNT.fullmatch(each[0]):
            nearest = each
    return nearest


def _is_lessened(change: re.Match[str], changes: list[re.Match[str]]) -> bool:
    """As in "a smaller increase" and "prevented the decline"."""
    return any(
        each.lastgroup == "lower" and 0 < change.start() - each.end() <= 5
        for each in changes
        if change.string[each.end() : change.start()].strip() in ("", "the", "a")
    )


def _meaning(change: re.Match[str], outcome: str) -> Direction:
    if change.lastgroup in ("better", "worse"):
        better = better_when(outcome) or "higher"
        return better if change.lastgroup == "better" else opposite(better)
    if change.lastgroup == "faster":
        return "lower" if re.search(r"(?i)\b(?:time|duration|onset|days)", outcome) else "higher"
    return "higher" if change.lastgroup == "higher" else "lower"

"""What a claim says that its quotes don't, or leaves out. Only what is accounted for passes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from vouchline_contracts.views.literature import Assertion
from vouchline_shared.prose import counted, some_of
from vouchline_workflows.research.literature.evidence import Evidence, StudyType
from vouchline_workflows.research.literature.reading.assertions import completed
from vouchline_workflows.research.literature.reading.counts import NUMBER_WORDS, count_in
from vouchline_workflows.research.literature.reading.effects import CHANGE
from vouchline_workflows.research.literature.reading.proposals import bearing_of
from vouchline_workflows.research.literature.reading.quantities import (
    Quantity,
    normalised,
    quantities_in,
)
from vouchline_workflows.research.literature.reading.scope import Finding, findings_in
from vouchline_workflows.research.literature.reading.statistics import statistics_in
from vouchline_workflows.research.literature.reading.terms import Synonyms, Words, terms_of

_COUNT = rf"(?:\d{{1,3}}(?:,\d{{3}})+|\d{{1,8}}|{NUMBER_WORDS})"
_DESIGNS: dict[str, set[StudyType]] = {
    r"randomi[sz]ed|rct": {"randomised_trial"},
    r"trial": {"randomised_trial", "non_randomised_trial"},
    r"cohort": {"cohort"},
    r"case-control": {"case_control"},
    r"cross-sectional|survey": {"cross_sectional"},
    r"observational": {"cohort", "case_control", "cross_sectional", "secondary_analysis"},
}
_STUDIES = re.compile(
    rf"(?i)\b(?:(?P<count>{_COUNT}|a single|some|most|several)(?: of (?:the )?(?P<of>{_COUNT}))? )?"
    r"(?:(?:small|pilot|controlled|randomi[sz]ed|cohort|case-control|cross-sectional"
    r"|observational),? ){0,4}(?:stud(?:y|ies)|trials?|surveys?|rcts?)\b"
    rf"(?: (?:of|with|in) (?P<size>{_COUNT})(?= [a-z]))?"
)
# How sure the claim is, which the calibration weighs, and words that only join others.
_SAYS_NOTHING = re.compile(
    r"(?i)\b(?:may|might|could|can|possibly|probably|perhaps|potentially|likely|there|it|also"
    r"|(?:appear|seem|suggest|indicate|show|report|tend|help|lead|result)(?:s|d|ed)?|found|led"
    r"|(?:(?:limited|weak|some|preliminary) )?(?:evidence|findings)|mixed|conflicting|inconsistent"
    r"|whether"
    r"|(?:al)?though|but|however|when|compar(?:ed|ison)|relative|between|over|against|those"
    r"|associat(?:ed|ion)|correlated|linked|related|effects?|differences?|tak(?:e|es|ing)|given"
    r"|risks?|rates?|incidence|levels?|numbers?|frequent|common|doses?|aged?|treatment"
    r"|therapy|strategy|regimen|procedure|program(?:me)?|concentrations?)\b"
)
# One of these is the claim's direction. "Halves" and "cures" say more, so a quote must have them.
_DIRECTION = re.compile(
    r"(?i)\b(?:(?:(?:reduc|decreas|increas|rais|improv|caus|reliev|alleviat|enhanc|elevat)"
    r"(?:e[sd]?|ing|tions?|ements?)|(?:lower|prevent|worsen|shorten|prolong|affect|protect|boost"
    r"|impair|cut)(?:s|ed|ing)?|(?:influenc|chang)e[sd]?|higher|greater|more|less|fewer|better"
    r"|worse|poorer|shorter|longer|similar|differ(?:s|ed)?|effective(?: (?:in|at|for)(?= \w+ing))?"
    r"|superior)\b ?)+"
)
_DENIAL = re.compile(r"(?i)\b(?:not?|cannot|\w+n['’]t)\b")
_LEFT_OUT = re.compile(
    r"(?i)\b(?:without |non-?|but not |except |excluding |other than |free of |(?<=with )no )"
    r"(?:(?:in|for|among|those|with|an?|the) )*"
    r"((?:(?!(?:in|for|than|at|who|had|was|were|and|compared|the)\b)[\w-]+ ?){1,3})"
)
_HOW_OFTEN = {
    "daily": r"(?:once )?(?:daily|(?:per|a|each|every) day)|/ ?d(?:ay)?",
    "weekly": r"(?:once )?(?:weekly|(?:per|a|each|every) week)|/ ?w(?:ee)?k",
    "monthly": r"(?:once )?(?:monthly|(?:per|each|every) month)",
}
_WHEN = re.compile(r"(?i)\b(?:before|during|after) (?:the |an? )?[a-z]+")
_OUTSIDE_BRACKETS = r"(?![^()]{0,200}\))"
_PARTS = re.compile(rf"(?i)(?:[;,] |\b(?:and|but|whereas|while)\b){_OUTSIDE_BRACKETS}")


def ungrounded(
    claim: Assertion, evidence: Sequence[Evidence], abbreviations: Mapping[str, Synonyms]
) -> Iterator[str]:
    """`abbreviations` are those that each record's paper defines. A question claims nothing."""
    studies: dict[str, list[Evidence]] = defaultdict(list)
    for row in evidence:
        studies[row.record].append(row)
    support = [rows for rows in studies.values() if any(e.direction == "supports" for e in rows)]
    if not support or claim.text.rstrip().endswith("?"):
        return
    text = normalised(claim.text)
    whole = re.compile(rf"(?:[A-Z]+: )?{re.escape(text)}")
    if any(whole.fullmatch(normalised(e.quote)) for e in evidence if e.direction == "supports"):
        return
    yield from _misdescribed(text, [rows[0] for rows in support], len(studies))
    yield from _undirected(claim, evidence, abbreviations)
    text = _STUDIES.sub(" ", text)
    # One study must have it all, or one's dose would pass for another's population.
    fits = (_fit(claim, text, rows, abbreviations.get(rows[0].record, ())) for rows in support)
    gaps, limits = min(fits, key=lambda each: len(each[0]) + len(each[1]))
    if gaps:
        of_numbers = " A number needs the same unit and kind." * any(
            any(quantities_in(each)) for each in gaps
        )
        yield (
            f"says what no one finding of a supporting study does: {_listed(gaps)}.{of_numbers}"
            " Use the quotes' words, or add the passage that says so."
        )
    if limits:
        yield (
            f"leaves out words that may limit its quote's finding: {_listed(limits)}."
            " Narrow the claim, or approve it if they don't."
        )


def _listed(words: list[str]) -> str:
    return some_of(f'"{each}"' for each in dict.fromkeys(words))


def _misdescribed(text: str, support: Sequence[Evidence], total: int) -> Iterator[str]:
    for said in _STUDIES.finditer(text):
        kinds = [each for words, each in _DESIGNS.items() if re.search(words, said[0], re.I)]
        fitting = [row for row in support if all(row.study_type in each for each in kinds)]
        number, count = len(fitting), (said["count"] or "some").lower()
        vague = {"some": 1, "a single": 1, "one": 1, "several": 2, "most": total // 2 + 1}
        is_true = number >= vague[count] if count in vague else number == count_in(count)
        if said["of"]:
            is_true &= count_in(said["of"].lower()) == total
        if said["size"]:
            sizes = [each.participants or 0 for each in fitting]
            is_true &= count_in(said["size"].lower()) in (*sizes, sum(sizes))
        if not is_true:
            yield f'speaks of "{said[0]}", which doesn\'t describe the studies that support it.'


def _undirected(
    claim: Assertion, evidence: Sequence[Evidence], abbreviations: Mapping[str, Synonyms]
) -> Iterator[str]:
    claim = completed(claim)
    if not (claim.intervention and claim.outcome):
        yield (
            "can't be read as an effect on an outcome, so its direction wasn't checked."
            " Reword it, or give its `intervention`, `outcome` and `effect`."
        )
        return
    # A bare "is associated with" is read as "with more".
    if not claim.effect and re.search(r"(?i)\b(?:associated|correlated|linked)\b", claim.text):
        claim = claim.model_copy(update={"effect": "higher"})
    rows = [each for each in evidence if each.direction == "supports"]
    for outcome in _outcomes(claim):
        asked = claim.model_copy(update={"outcome": _outcome_in(outcome)})
        read = [bearing_of(asked, e.quote, abbreviations.get(e.record, ())) for e in rows]
        if against := read.count("contradicts"):
            if against >= read.count("supports"):
                yield (
                    f'has a direction for "{outcome}" that {counted(against, "quote")} of'
                    f" {len(rows):,} confirmed as supporting it seems to contradict."
                )
        elif "supports" not in read:
            yield f'has a direction for "{outcome}" that couldn\'t be read in any of its quotes.'


def _outcomes(claim: Assertion) -> list[str]:
    return re.split(r" (?:and|or) ", re.sub(r" ?\(.*", "", claim.outcome or ""))


def _outcome_in(phrase: str) -> str:
    """Without the sizes, times and populations that follow it."""
    return re.split(r" (?:for|at|from|over|after|within) (?=\w)| \d", phrase)[0] or phrase


def _fit(
    claim: Assertion, text: str, rows: Sequence[Evidence], synonyms: Synonyms
) -> tuple[list[str], list[str]]:
    """What the claim adds to the clause that fits each outcome best, and what it drops."""
    quotes = [normalised(each.quote) for each in rows if each.direction == "supports"]
    neutral = [normalised(each.quote) for each in rows if each.direction == "neutral"]

    def misfit(finding: Finding) -> int:
        return len(finding.limits) + len(_gaps(claim, text, [finding.text], neutral, synonyms))

    chosen = []
    for outcome in map(_outcome_in, _outcomes(claim)):
        asked = claim.model_copy(update={"outcome": outcome})
        found = [each for quote in quotes for each in findings_in(quote, asked, synonyms)]
        agreeing = [each for each in found if bearing_of(asked, each.text, synonyms) == "supports"]
        chosen.append(min(agreeing or found, key=misfit, default=Finding(" . ".join(quotes), [])))
    gaps = _gaps(claim, text, [each.text for each in chosen], neutral, synonyms)
    return gaps, [word for each in chosen for word in each.limits]


def _gaps(
    claim: Assertion, text: str, findings: list[str], neutral: list[str], synonyms: Synonyms
) -> list[str]:
    """A quote that was confirmed as neutral may give a dose or a population, but not an effect."""
    quotes = findings + neutral
    gaps, rest = [], text
    for said in quantities_in(text):
        sources = findings if said.is_an_effect else quotes
        if not any(_gives(each, said, claim, synonyms) for each in sources):
            gaps.append(text[said.start : said.end].strip())
        rest = rest[: said.start] + " " * (said.end - said.start) + rest[said.end :]
    for one, other in pairwise(quantities_in(text)):
        is_a_course = text.endswith("from ", 0, one.start) and text[one.end : other.start] == " to "
        if is_a_course and claim.effect == ("lower" if one.value < other.value else "higher"):
            gaps.append(f"from {text[one.start : other.end]}")
    quoted = " . ".join(quotes)
    if any(each.significant for quote in findings for each in statistics_in(quote)):
        quoted += " . statistically significant"
    for name, forms in _HOW_OFTEN.items():
        rest, found = re.subn(rf"(?i)(?:{forms})\b", " ", rest)
        gaps += [name] if found and _frequencies(forms, text) - _frequencies(forms, quoted) else []
    if claim.comparator and claim.comparator not in claim.text:
        rest += f" . {claim.comparator}"
    return [*dict.fromkeys([*gaps, *_unquoted_words(claim, rest, quoted, synonyms)])]


def _frequencies(forms: str, text: str) -> set[str]:
    """How many times in the period: "twice daily" isn't "daily"."""
    return {
        each.lower() for each in re.findall(rf"(?i)(twice|thrice|times)?[ -]?(?:{forms})\b", text)
    }


def _gives(quote: str, said: Quantity, claim: Assertion, synonyms: Synonyms) -> bool:
    found = [*quantities_in(quote)]
    outcome = terms_of(_outcome_in(claim.outcome or ""), synonyms)
    joints = [0, *(each.start() for each in _PARTS.finditer(quote)), len(quote)]
    for each in filter(said.is_given_by, found):
        if quote.endswith(("not ", "not at ", "not with "), 0, each.start):
            continue
        # A size belongs to the outcome that stands with it.
        start, end = (
            max(e for e in joints if e <= each.start),
            min(e for e in joints if e > each.start),
        )
        own, others = quote[start:end], f"{quote[:start]} {quote[end:]}"
        has_rival = any(
            (e.unit, e.is_change) == (each.unit, each.is_change) and not start <= e.start < end
            for e in found
        )
        is_nearer = Words(own).share_of(outcome) >= Words(others).share_of(outcome)
        is_apart = (
            has_rival or CHANGE.search(own) or (each.unit == "percent" and not each.is_change)
        )
        if not said.is_an_effect or is_nearer or not is_apart:
            return True
    return False


def _unquoted_words(claim: Assertion, text: str, quoted: str, synonyms: Synonyms) -> Iterator[str]:
    left_out = Words(" ".join(each[1] for each in _LEFT_OUT.finditer(quoted)))
    for each in _LEFT_OUT.finditer(text):
        if not all(map(left_out.standing_for, terms_of(each[1].split()[0], synonyms))):
            yield each[0].strip()
    text = _LEFT_OUT.sub(lambda each: " " + each[1].partition(" ")[2], text)
    kept = Words(_LEFT_OUT.sub(lambda each: " " + each[1].partition(" ")[2], quoted))
    for each in _WHEN.finditer(text):
        others = re.findall(
            rf"(?i)\b(before|during|after) (?:the |an? )?{each[0].split()[-1]}", quoted
        )
        if others and each[0].split()[0].lower() not in map(str.lower, others):
            yield each[0]
    # The direction was checked once. Another such word must be part of a name, as in "lower limb".
    text = re.sub(r"(?i)\bmore than\b", " ", text)
    turns = [each for each in _DIRECTION.finditer(text) if not _is_a_name(each, claim, quoted)]
    yield from (each[0].strip() for each in turns[1:])
    text = _SAYS_NOTHING.sub(" ", _DIRECTION.sub(" ", text))
    # As a comparator, even "treatment" says something.
    if claim.comparator and _SAYS_NOTHING.fullmatch(claim.comparator):
        text += f" {claim.comparator}"
    if claim.effect == "no_difference":
        text = _DENIAL.sub(" ", text, count=1)
    yield from _DENIAL.findall(text)
    terms = {each.stem: each for each in terms_of(text, synonyms)}
    for word in Words(_DENIAL.sub(lambda each: " " * len(each[0]), text)).all:
        if word.stem in terms and not kept.standing_for(terms[word.stem]):
            yield text[word.start : word.end]


def _is_a_name(found: re.Match[str], claim: Assertion, quoted: str) -> bool:
    name = (found[0] + found.string[found.end() :].split(" ")[0].rstrip(".,")).lower()
    is_a_verb = re.search(r"(?i)(?:s|ed) \Z|\b(?:and|but) \Z", found[0]) or re.search(
        r"(?i)\b(?:and|but) \Z", found.string[: found.start()]
    )
    parts = f"{claim.intervention} {claim.outcome} {claim.comparator}".lower()
    return not is_a_verb and name in parts and name in quoted.lower()

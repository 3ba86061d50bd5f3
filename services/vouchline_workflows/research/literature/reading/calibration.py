"""Where a claim's wording is stronger than the evidence confirmed for it."""

import re
from collections.abc import Sequence

from vouchline_workflows.research.claim_wording import causal_words
from vouchline_workflows.research.literature.evidence import Bearing, Evidence, StudyType
from vouchline_workflows.research.literature.reading.strength import wording_of

SMALL_STUDY = 100

_SHOW_CAUSES: set[StudyType] = {"systematic_review", "randomised_trial", "non_randomised_trial"}
_NAMES: dict[StudyType, str] = {
    "secondary_analysis": "from secondary analyses",
    "cohort": "observational",
    "case_control": "observational",
    "cross_sectional": "observational",
    "case_report": "observational",
    "qualitative": "observational",
    "preclinical": "preclinical",
    "narrative_review": "of unclear design",
    "unclear": "of unclear design",
}
_CERTAIN = re.compile(
    r"(?i)(?<!not )(?<!at )\b(?:all(?![- ]cause)|always|never(?![- ]smok)|every(?:one|body)"
    r"|every(?= (?:patient|person|adult|child|case))|prove[sdn]?|consistently|definit(?:e|ive)ly"
    r"|conclusively|certainly|clearly|undoubtedly|invariably|universally|guarantees?"
    r"|well[- ]established)\b"
)
_NAMES_NO_CAUSE = re.compile(
    r"(?i)\b(?:(?:all|any)[- ]causes?|causes?[- ](?:specific|of death)|prov(?:es?|ed|en)"
    r"|(?:deaths?|mortality|admissions?) (?:due to|caused by))\b"
)
_HEDGED = re.compile(
    r"(?i)\b(?:may|might|could|possibl[ey]|probably|perhaps|potentially|(?:appear|seem)(?:s|ed)?"
    r"|suggest\w*|preliminary|uncertain|unclear|(?:limited|weak|some|low[- ]certainty) evidence"
    r"|(?<!more )(?<!less )likely)\b"
)
_OF_ONE_STUDY = re.compile(
    r"(?i)\b(?:a|an|one|single) (?:[\w,-]+ ){0,4}(?:study|trial|report|cohort|series|survey)\b"
    r"|\bin (?:one|a single|\d+) (?:\w+ )?(?:patient|participant|case|adult|child|people)"
)
_ADMITS_DISPUTE = re.compile(
    r"(?i)\b(?:mixed|conflict\w*|inconsistent\w*|inconclusive|disagree\w*|contradict\w*|disputed"
    r"|not all|(?:some|most|other|several|\w+ of \w+) (?:\w+ )?(?:studies|trials))\b"
)
_IN_THE_LABORATORY = re.compile(
    r"(?i)\b(?:mice|mouse|murine|rats?|rodents?|animals?|rabbits?|pigs?|dogs?|zebrafish|flies"
    r"|monkeys|primates|in vitro|preclinical|cell (?:lines?|cultures?)|in (?:[\w-]+ ){0,3}cells"
    r"|organoids|xenografts?|laboratory)\b"
)
_PEOPLE = re.compile(
    r"(?i)\b(?:patients?|people|humans|adults|children|women|men|infants|adolescents|elderly)\b"
)


def overstatements(claim: str, evidence: Sequence[Evidence]) -> list[str]:
    """A question claims nothing. Whether a claim has any support is for the caller to check."""
    if claim.rstrip().endswith("?"):
        return []
    support, against = _studies(evidence, "supports"), _studies(evidence, "contradicts")
    found = (
        _too_causal(claim, support),
        _too_general(claim, support),
        _beyond_the_laboratory(claim, support),
        _disputed(claim, support, against),
    )
    return [each for each in found if each]


def _studies(evidence: Sequence[Evidence], direction: Bearing) -> list[Evidence]:
    return list({each.record: each for each in evidence if each.direction == direction}.values())


def _too_causal(claim: str, support: list[Evidence]) -> str | None:
    designs = {each.study_type for each in support}
    stated = _NAMES_NO_CAUSE.sub("", claim)
    wording = wording_of(stated)
    words = wording.words if wording.strength == "causal" else None
    if wording.strength != "conditional" and not _HEDGED.search(claim):
        words = words or causal_words(stated)
    # An experiment in animals does show a cause in animals.
    shown = designs & _SHOW_CAUSES or ("preclinical" in designs and _stays_in_the_laboratory(claim))
    if not words or not designs or shown:
        return None
    kinds = " or ".join(sorted({_NAMES[each] for each in designs}))
    return (
        f'The wording "{words}" states a cause, but the supporting evidence is only {kinds}.'
        ' Write "is associated with", or hedge with "may".'
    )


def _too_general(claim: str, support: list[Evidence]) -> str | None:
    source = _slight(support)
    if source is None:
        return None
    if certain := _CERTAIN.search(claim):
        return (
            f'The word "{certain[0]}" is too certain for {source}.'
            " Leave it out, and say what was found and in whom."
        )
    if _HEDGED.search(claim) or _OF_ONE_STUDY.search(claim):
        return None
    return (
        f"The claim is stated as a general fact, but rests on {source}."
        ' Say that it comes from that evidence alone, or hedge with "may".'
    )


def _slight(support: list[Evidence]) -> str | None:
    """What the support amounts to, if it is too little to generalise from."""
    if support and all(each.study_type == "case_report" for each in support):
        return "case reports" if support[1:] else "one case report"
    if len(support) != 1:
        return None
    size = support[0].participants
    if size is None:
        # A systematic review is itself several studies.
        return None if support[0].study_type == "systematic_review" else "one study of unknown size"
    return f"one study of {size} participants" if size < SMALL_STUDY else None


def _beyond_the_laboratory(claim: str, support: list[Evidence]) -> str | None:
    if {each.study_type for each in support} != {"preclinical"} or _stays_in_the_laboratory(claim):
        return None
    if _HEDGED.search(claim) and (_IN_THE_LABORATORY.search(claim) or not _PEOPLE.search(claim)):
        return None
    return (
        "The claim reads as one about people, but all its support is preclinical."
        ' Name the model in which it was found, such as "in mice" or "in vitro".'
    )


def _stays_in_the_laboratory(claim: str) -> bool:
    return bool(_IN_THE_LABORATORY.search(claim)) and not _PEOPLE.search(claim)


def _disputed(claim: str, support: list[Evidence], against: list[Evidence]) -> str | None:
    admits = _ADMITS_DISPUTE.search(claim)
    hedged = (_HEDGED.search(claim) or _OF_ONE_STUDY.search(claim)) and not _CERTAIN.search(claim)
    if len(against) > len(support) or (against and len(against) == len(support) and not admits):
        return (
            f"The balance of the studies isn't on its side, with {len(support)} for and"
            f" {len(against)} against, which no hedge changes. Say what the evidence says."
        )
    if not against or admits or hedged:
        return None
    total = len({each.record for each in (*support, *against)})
    share = f"{len(against)} of {total} studies contradict{'' if against[1:] else 's'}"
    return (
        f"The claim is unqualified, but {share} it."
        " Say that the findings are mixed, or narrow it to where it holds."
    )

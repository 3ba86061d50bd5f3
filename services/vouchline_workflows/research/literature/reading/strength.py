"""How strongly a sentence ties one thing to another."""

import re
from dataclasses import dataclass
from typing import Literal

from vouchline_workflows.research.literature.reading.sentences import without_brackets

Strength = Literal["none", "causal", "conditional", "correlational"]

# Without a final e, so that one ending serves all.
_CHANGE = (
    r"(?:increas|decreas|reduc|improv|lower|rais|elevat|enhanc|prevent|protect|promot|induc|caus"
    r"|affect|influenc|alter|modif[yi]|modulat|attenuat|ameliorat|alleviat|reliev|inhibit|suppress"
    r"|impair|worsen|exacerbat|aggravat|accelerat|delay|prolong|shorten|slow|restor|revers"
    r"|facilitat|stimulat|trigger|mediat|regulat|upregulat|downregulat|contribut|boost|diminish"
    r"|mitigat|minimi[sz]|maximi[sz]|optimi[sz]|normali[sz]|stabili[sz]|eliminat|abolish|preserv"
    r"|strengthen|weaken|augment|potentiat|activat|disrupt|compromis|counteract|predispos|exert"
    r"|confer|elicit|provok|enabl|help|cur|kill|heal|harm|halv|hinder|imped|blunt|lessen|avert)"
)
_WORKS = (
    r"(?:in)?effective(?:ly)?|efficacious|beneficial|protective|harmful|detrimental|deleterious"
    r"|responsible for|(?:non-?)?inferior to|superior to"
)
_HEDGE = (
    r"may|might|could|(?:appear|seem)(?:s|ed)?(?= to| \w+(?:ive|ial|ious)\b)|possibly|probably"
    r"|potentially|perhaps|(?<!more )(?<!less )(?<!as )(?:un)?likely|(?:the )?potential to"
)
_AFTER_A_HEDGE = (
    rf"{_CHANGE}(?:e|ed|es|s|ing)?|{_WORKS}|lead|result|play|role|effects?|impacts?|benefits?"
    r"|due to|explain(?:ed)?|account for|involved|attribut\w+|depend|driven?|underlie|useful"
    r"|helpful|produce|change|achieve|maintain|allow|make|limit|determine|interfere|treatment for"
    r"|(?:provide|offer)(?= (?:\w+ ){0,2}(?:benefit|protection|relief|advantage))"
)
_CONDITIONAL = re.compile(rf"\b(?:{_HEDGE})\b,?(?: [\w,/-]+){{0,6}}? (?:{_AFTER_A_HEDGE})\b")
_ASSOCIATION = re.compile(
    r"\b(?:associat(?:ed|es?|ions?)|correlat\w+|predict(?:s|ed|ors?|ive)?|link(?:ed|s)?"
    r"|(?<!-)(?:un)?relate[ds]? (?:to|with)|(?:inversely|positively|negatively|closely) related"
    r"|relation(?:ship)?s? (?:between|with|of|to)|prognostic"
    r"|(?:is|are|was|were|be|as|an?) (?:[\w-]+ ){0,3}(?:risk|protective) factor"
    r"|(?:more|less|as) (?:likely|prone)|accompanied by|coincid\w+"
    r"|(?:is|are|was|were) at (?:an? )?(?:\w+ )?risk)"
)
_COMPARISON = re.compile(
    r"\b(?:(?:higher|lower|greater|better|worse|poorer|longer|shorter|larger|smaller|fewer)"
    r"|(?:more|less) (?:common|frequent|prevalent|often|severe|pronounced)\w*|differ(?:s|ed)?"
    r"|(?:no|significant) (?:\w+ )?differences?|significantly|var(?:y|ies|ied)"
    r"|(?:increased|decreased|reduced|elevated) (?:risk|odds|in|among)"
    r"|(?:ha(?:ve|s|d)|show(?:s|ed)?|exhibit\w*) (?:an? )?(?:increased|decreased|reduced|elevated)"
    r"|(?:were|was|are|is) (?:similar|comparable|increased|decreased|elevated)"
    r"|compared (?:with|to)|(?:more|less) (?:\w+ ){1,3}than|(?:bio)?markers? (?:of|for)"
    r"|risk factors? for|independent(?:ly)? of|tend(?:s|ed)? to)\b"
)
_CAUSE = re.compile(
    rf"\b(?:(?P<verb>{_CHANGE}(?:e|ed|es|s)?)|{_WORKS}|le(?:ads?|d|ading) to|result(?:s|ed|ing)? in"
    r"|(?:ha(?:s|ve|d|ving)|show(?:s|ed)?|with|without|is|was) (?:[\w-]+ ){0,4}?"
    r"(?:effects?|impacts?|influence|benefits?)"
    r"|plays? (?:[\w-]+ ){0,3}?role|(?:not|can) (?:\w+ly )?(?:change|benefit"
    r"|impact|provide|produce)|impacts|impacted|produce[sd]|yield(?:s|ed)|attributable to|driven by"
    r"|(?:successful|useful) in \w+ing|(?:thereby|thus) \w+ing|translate[sd]? (?:in)?to"
    r"|interferes? with|(?:no|positive|negative|favou?rable|adverse) (?:effects? o[fn]|benefit)"
    r"|drives|determinants?|depend(?:s|ent) on|benefit(?:s|ed)? from"
    r"|(?:provide[sd]?|offer(?:s|ed)?|achieve[sd]) (?:[\w-]+ ){0,3}?(?:benefits?|better|superior"
    r"|greater|relief|protection|improvements?|reductions?))\b"
)
_NOUN_AHEAD = re.compile(
    r"(?:\b(?:an?|the|of|with|for|in|on|by|from|at|to|their|its|had|have|showed|show|between|no"
    r"|significant|common|major|main|leading|than)\s|-|^)\Z"
)
_VERB_AHEAD = re.compile(
    r"\b(?:not|can|cannot|will|would|does|do|did|\w+ly|also|both|\w+[^s]s|\w+ed"
    r"|(?:shown|found|able|proven|failed|fails?|sufficient) to)\s\Z"
)
_ONLY_A_VERB = re.compile(
    r"reduce|improve|prevent|enhance|protect|promote|induce|worsen|relieve|shorten|prolong|impair"
)
_ADVICE = re.compile(
    r"\b(?:(?:further|future|more|additional|larger) (?:[\w,-]+ ){0,4}?(?:stud(?:y|ies)|research"
    r"|trials?|work|investigations?|evaluation)|(?:is|are) (?:\w+ )?(?:needed|warranted|required"
    r"|recommended|necessary)|should|must|needs? (?:to|for)|we (?:recommend|propose|aimed|sought)"
    r"|whether|remains? (?:to be|unclear|unknown)|aim(?:s|ed)? (?:to|of|at)|importance of)\b"
)
_JOINT = re.compile(
    r";|, (?:so|which|further|future|\w+ing)\b|\b(?:and|but|(?:al)?though|however|therefore)\b"
)


@dataclass(frozen=True)
class Wording:
    strength: Strength
    # In lower case. Empty when nothing is claimed.
    words: str = ""


def wording_of(sentence: str) -> Wording:
    """A denial counts as what it denies: "did not reduce" is causal."""
    text = _asserted(" ".join(without_brackets(sentence).lower().split()))
    association, hedged = _ASSOCIATION.search(text), _CONDITIONAL.search(text)
    cause = next((each for each in _CAUSE.finditer(text) if _states_a_cause(each)), None)
    if association and not (hedged and hedged.end() < association.start()):
        return Wording("correlational", association[0])
    if hedged and not (cause and cause.end() < hedged.start()):
        return Wording("conditional", hedged[0])
    if cause:
        return Wording("causal", cause[0])
    if comparison := _COMPARISON.search(text):
        return Wording("correlational", comparison[0])
    return Wording("none")


def _asserted(text: str) -> str:
    """Without the parts that advise, or that ask for more research."""
    kept, advising = [], False
    for part in _JOINT.sub(lambda joint: f"\n{joint[0]}", text).split("\n"):
        advising = bool(_ADVICE.search(part)) or (advising and part.startswith("and"))
        if not advising:
            kept.append(part)
    return "".join(kept)


def _states_a_cause(found: re.Match[str]) -> bool:
    """Most verbs of change are also nouns or adjectives: "an increase", "with reduced risk"."""
    word = found["verb"]
    if word is None:
        return True
    before = found.string[max(found.start() - 30, 0) : found.start()]
    after = found.string[found.end() : found.end() + 8]
    if after.startswith(" by ") and word.endswith("ed"):
        return True
    if after.startswith((" of ", " than ", "-")):
        return False
    if word.startswith(
        ("increase", "decrease", "elevated", "raised", "lower", "slow", "altered")
    ) and (
        after.startswith((" in ", " with ", " among "))
        or re.search(r"\b(?:is|are|was|were|ha[sd]|have) (?:\w+ly )?\Z", before)
    ):
        return False
    if word.endswith(("s", "ed")):
        return not _NOUN_AHEAD.search(before)
    if word == "lower":
        return bool(re.search(r"\b(?:not|can|will|statins|drugs|diets|shown to) \Z", before))
    if _ONLY_A_VERB.fullmatch(word) and not re.search(r"\b(?:to|and|or|that|which) \Z", before):
        return True
    return bool(_VERB_AHEAD.search(before))

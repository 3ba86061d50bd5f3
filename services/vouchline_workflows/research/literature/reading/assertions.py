"""Reads a claim's intervention, comparator, outcome and effect from its text."""

import re
from dataclasses import dataclass, replace

from vouchline_contracts.views.literature import Assertion, Effect
from vouchline_workflows.research.literature.reading.outcomes import better_when, opposite

# A claim is one sentence, and the patterns backtrack on more.
_LONGEST = 400

_VERBS = {
    "lower": r"reduc|lower|decreas|prevent|shorten|reliev|alleviat|inhibit|suppress|attenuat|slow"
    r"|cut|halv|cur|diminish|protect(?:s|ed)? (?:against|from)|down-?regulat|delay|eliminat",
    "higher": r"increas|rais|elevat|enhanc|prolong|boost|promot|induc|caus|doubl|accelerat|extend"
    r"|trigger|up-?regulat|stimulat|strengthen",
    "better": r"improv|ameliorat|benefit|help(?:s|ed)? with|treat",
    "worse": r"worsen|impair|aggravat|exacerbat|harm",
    "any": r"affect|influenc|alter|chang|modif(?:y|ies|ied)",
}
_AMOUNTS = {
    "lower": r"lower|less|fewer|reduced|decreased|shorter|smaller|reductions? (?:in|of)"
    r"|decreases? in",
    "higher": r"higher|more|greater|increased|elevated|raised|longer|larger|increases? in",
    "better": r"better|improved|improvements? in",
    "worse": r"worse|poorer|impaired",
}
_ANY_AMOUNT = "|".join(_AMOUNTS.values())
_SIZE = rf"[\d.]+[ -]?(?:%|per ?cent|percentage points?|\w+)? (?={_ANY_AMOUNT})"
_AID = (
    r"(?:(?:is|are|was|were|do|does|did|has|have|had|may|might|can|cannot|could|will|would|not"
    r"|never|be|been|always|also|often|(?:appear|seem|tend|fail|help)(?:s|ed)?(?: to)?"
    r"|(?:shown|proven) to|(?!\w*(?:family|elderly))\w{3,20}ly|\w{2,6}n['’]t) ){0,5}"
)
_AGAINST = r"(?:than|compared (?:with|to)|versus|vs\.?|relative to|in comparison (?:with|to))"
_WITH = r"(?:with|after|in|among|on|under|following)"
_TAKING = r"(?:(?:\w+ )?(?:who (?:take|took|receive|received|use)|taking|given|receiving|using) )?"
_X, _Y = r"(?P<x>.+?)", r"(?P<y>.+)"
_FORMS = [
    re.compile(each, re.IGNORECASE)
    for each in (
        rf"there {_AID}(?P<no>no) (?:\w+ )?differences? in (?P<y>.+?) between {_X} and (?P<c>.+)",
        rf"(?:there {_AID}(?:an? |(?P<no>no) ))(?:association|link) between {_X} and {_Y}",
        rf"(?:what (?:is|are) )?(?:the )?(?:effects?|impact) of {_X} on {_Y}",
        rf"{_X} (?P<aid>{_AID})(?:ha(?:s|ve|d)|makes?) (?:(?P<no>no|little)|an?|any) (?P<how>\w+ )?"
        rf"(?:effect|impact|influence|difference) (?:on|to|in) {_Y}",
        rf"{_X} (?P<aid>{_AID})(?:(?P<no>un)?(?:associated|correlated|linked|related) (?:with|to)"
        rf"|(?P<leads>leads? to|led to|result(?:s|ed)? in)|predicts?) (?:an? |the )?"
        rf"(?:\w+ly |{_SIZE})?(?:(?P<how>{_ANY_AMOUNT}) )?{_Y}",
        rf"{_X} (?P<aid>{_AID})an? (?:\w+ )?(?P<how>risk|protective) factor for {_Y}",
        rf"{_X} (?P<aid>{_AID})(?:an? )?(?:(?P<less>less )|more |(?P<no>no more |as ))?"
        rf"(?P<how>(?:in)?effective|efficacious|beneficial|superior|better)(?: treatment)?"
        rf"(?: (?:than|to|as) (?P<c>.+?))? (?:for|in|at|against) (?:(?P<verb>\w+ing) )?{_Y}",
        rf"(?P<y>.+?) (?P<aid>{_AID})(?P<how>reduced|increased|lowered|raised|improved|prevented"
        rf"|caused) by (?P<x>.+)",
        rf"(?P<y>.+?) (?:is|are|was|were|be) (?P<aid>{_AID})(?P<how>{_ANY_AMOUNT}|similar)"
        rf"(?: (?:common|frequent|likely))? {_WITH} {_TAKING}(?P<x>.+)",
        rf"{_TAKING}{_X} (?P<aid>{_AID})(?:ha(?:ve|s|d)|are at) (?:an? )?(?:\w+ly |{_SIZE})?"
        rf"(?P<how>{_ANY_AMOUNT}) {_Y}",
    )
]
_VERB = rf"(?:{'|'.join(_VERBS.values())})"
_AFTER_A_NOUN = rf"(?:in|of|do|may|can|{_VERB}e|prevent|affect|worsen|shorten)"
# A verb with its ending first, since the bare form is often a noun in the subject.
_VERB_FORMS = [
    re.compile(rf"(?i){_X} (?P<aid>{_AID})(?P<how>{_VERB}{ending}) (?!{_AFTER_A_NOUN} ){_Y}")
    for ending in ("e?s", "(?:e|ed)?")
]
_OPENING = re.compile(
    r"(?i)(?:.{0,60}?\b(?:show|suggest|prove|indicate|demonstrate|confirm|found)\w{0,2} that "
    r"|there is (?:\w+ )?(?<!no )evidence that |(?:in|among) [^,]{1,80}, )"
)
_DISPUTED = re.compile(
    r"(?i)\A.{0,40}?\bwhether (.+) (?:is|are) (?:mixed|conflicting|inconsistent)\Z"
)
_QUESTION = re.compile(r"(?i)(?:does|do|did|can|could|will|(?P<be>is|are|was|were)) ")
_COMPARED_FIRST = re.compile(rf"(?i){_AGAINST} ([^,]+), ")
_COMPARED = re.compile(rf"(?i),? (?:(?:more|better) )?(?:when )?{_AGAINST} (?:{_WITH} |does )?")
_SETTING = re.compile(r"(?i),| (?:in|among|by|for (?:people|patients|adults|children)) ")
_DENIAL = re.compile(r"(?i)\b(?:not|never|cannot|fail\w*)\b|n['’]t")


@dataclass(frozen=True)
class Parts:
    intervention: str | None = None
    comparator: str | None = None
    outcome: str | None = None
    effect: Effect | None = None
    # It says "better", whichever way that is.
    benefit: bool = False


def completed(claim: Assertion) -> Assertion:
    """Parts that were given stay. A question is read as its "yes"."""
    read = parts_of(claim.text)
    names = ("intervention", "comparator", "outcome", "effect")
    return claim.model_copy(
        update={name: getattr(claim, name) or getattr(read, name) for name in names}
    )


def parts_of(text: str) -> Parts:
    text = " ".join(text.split()).rstrip(".?! ")
    if len(text) > _LONGEST:
        return Parts()
    text = _DISPUTED.sub(r"\1", text)
    if opening := _OPENING.match(text):
        text = text[opening.end() :]
    if first := _COMPARED_FIRST.match(text):
        return replace(_read(text[first.end() :]), comparator=_phrase(first[1]))
    return _read(text)


def _read(text: str) -> Parts:
    if question := _QUESTION.match(text):
        text = text[question.end() :]
        if question["be"]:
            text = re.sub(r"(?i) (?=(?:lower|higher|more common) (?:with|in|after) )", " is ", text)
    found = next((match for form in _FORMS + _VERB_FORMS if (match := form.fullmatch(text))), None)
    if found is None:
        return Parts()
    groups = {name: value or "" for name, value in found.groupdict().items()}
    intervention, after_x = _apart(groups["x"])
    outcome, after_y = _apart(groups["y"])
    outcome = _SETTING.split(outcome)[0]
    kind = _kind_of(groups)
    effect = _effect(kind, outcome, groups)
    return Parts(
        _phrase(intervention),
        _phrase(_SETTING.split(groups.get("c") or after_x or after_y)[0]),
        _phrase(outcome),
        effect,
        benefit=kind == "better" and not groups.get("less"),
    )


def _apart(phrase: str) -> tuple[str, str]:
    """From the comparator that may follow it."""
    own, *other = _COMPARED.split(phrase, maxsplit=1)
    return own, "".join(other)


def _kind_of(groups: dict[str, str]) -> str:
    aid, how = groups.get("aid", "").lower(), groups.get("how", "").lower().strip()
    if groups.get("no") or _DENIAL.search(aid) or how in ("similar", "ineffective"):
        return "same"
    for kind, verbs in _VERBS.items():
        if re.match(verbs, groups.get("verb", "").lower() or how):
            return kind
    for kind, amounts in _AMOUNTS.items():
        if re.fullmatch(amounts, how):
            return kind
    if how in ("effective", "efficacious", "beneficial", "superior"):
        return "better"
    if how == "protective":
        return better_when(groups["y"]) or "lower"
    if re.search("inversely|negatively", aid):
        return "lower"
    return "higher" if how == "risk" or "positively" in aid or groups.get("leads") else "any"


def _effect(kind: str, outcome: str, groups: dict[str, str]) -> Effect | None:
    if kind == "same":
        return "no_difference"
    direction = better_when(outcome) if kind in ("better", "worse") else None
    if kind in ("higher", "lower"):
        direction = "higher" if kind == "higher" else "lower"
    if direction and (kind == "worse") != bool(groups.get("less")):
        return opposite(direction)
    return direction


def _phrase(text: str) -> str | None:
    return re.sub(r"(?i)\A(?:the|an?) ", "", text.strip(" ,")) or None

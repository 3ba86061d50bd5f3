"""Whether a negation really denies a mention.

"No fever, cough or rash" denies three things. "No cancer recurrence", "no pain on exertion" and
"not responsive to warfarin" deny something else, and a wrong "absent" can rule a patient out. So a
mention is denied only when it is, by itself, an item of the negated list.
"""

import re
from typing import Literal

from vouchline_services.intake.domain.notes.cues import TERM, Cue
from vouchline_services.intake.domain.qualifiers import QUALIFIERS, qualifiers_in

Denial = Literal["denied", "doubtful", "unaffected"]

_FILLERS = QUALIFIERS | frozenset(
    """
    a an any the known documented reported personal past medical surgical prior previous previously
    history hx h o pmh of for evidence sign signs symptom symptoms finding findings episode episodes
    diagnosis diagnosed with has have had having been being be is was ever yet current currently
    recent recently now on take takes taking taken took use uses using used receive received
    receiving undergone underwent treated experience experienced experiencing report reports suffer
    suffered suffering from show shows showed reveal revealed demonstrate to that he she associated
    drink drinks drinking clinical radiographic either feel feeling complain complaints complaint
    present family given started
    """.split()  # noqa: SIM905
)
_SEPARATOR = re.compile(r",|/(?!o\b)|\b(?:or|nor|and)\b|&")
_PARENTHESES = re.compile(r"\([^()]*\)")
_WORD = re.compile(r"[a-z0-9]+|[\x01-\x04]+")
_ITEM_ENDS = re.compile(
    r"(?: (?:use|usage|history|infection|disease|therapy|treatment|intake|consumption))?"
    r" *(?:$|[,.;:/()!&]|-(?![a-z])|\b(?:or|nor|and|but|however|although|anymore|who|which|is|are"
    r"|was"
    r"|were|has|have|had|noted|seen|found|present\w*|reported|detected|identified|appreciated"
    r"|observed|before|previously|currently|now|today|recently|ever|yet|either|comes|came|in (?:the"
    r" (?:past|last)|h(?:is|er) (?:life|past))|(?:for|within|over) the (?:past|last)"
    r"|at (?:this time"
    r"|present)|on (?:physical )?(?:exam|imaging|admission|review|\x03)|(?:in|on) (?:the )?\x03))"
)
_LIST_GOES_ON = re.compile(r"[^;.]{0,200}?\bn?or\b")
_EXCEPT = re.compile(r"[ ,(]*(?:except|other than|(?:apart|aside) from|besides)\b")
_WITH = re.compile(rf"(?:,|{TERM}) *(?:and )?with\b|\b(?:and|,) (?:an?|the|his|her|some)\b|[, ]\+")
_TAKES_LISTS = ("den", "negative", "neg ", "-ve", "free", "absence", "neither", "none")
_LAST_OF_A_DENIAL = re.compile(
    r"\b(?:no(?! longer)|den(?:y|ies|ied))\b(?:(?!\b(?:but|however|s?he|takes|uses|has)\b)[^;])*"
    r"\bn?or (?:any )?$"
)
# "Never treated for hypertension" denies the treatment.
_TREATED_FOR = re.compile(r"\b(?:treated|tak\w+|took|us\w+|receiv\w+|given|on)\b.*\bfor\b")


def denial(text: str, cue: Cue, start: int, end: int) -> Denial:
    """For the mention at `start:end` of the masked `text`, which `cue` governs."""
    gap = _PARENTHESES.sub("", text[cue.end : start])
    if cue.words in ("non", "negative", "neg", "-ve", "absent") and not re.search(
        "history|hx", gap
    ):
        return "unaffected" if gap.strip("- ") else _by_ending(text, end)
    if _TREATED_FOR.search(gap):
        return "doubtful"
    items = _SEPARATOR.split(gap)
    if _WITH.search(gap) and not (len(items) > 1 and _LIST_GOES_ON.match(text, end)):
        return "unaffected"
    if len(items) > 1 and (shape := _list_shape(text, cue, gap, end)) != "denied":
        return shape
    # "No change in X or Y": what stands before the first item may govern them all.
    lead = items[0].partition("\x01")[0] if len(items) > 1 and "\x01" in items[0] else ""
    if re.search(r"\b(?:in|to|by|about)\b", lead) or not _is_filler(items[-1]):
        return "doubtful"
    return _by_ending(text, end)


def may_end_a_denial(text: str, start: int) -> bool:
    """As gout may in "denies bleeding while on warfarin, or gout", though other cues intervene."""
    return bool(_LAST_OF_A_DENIAL.search(text, max(0, start - 200), start))


def _list_shape(text: str, cue: Cue, gap: str, end: int) -> Denial:
    closed = re.search(r"\bn?or\b", gap)
    if closed and re.search(r"\band\b|,(?! n?or\b)", gap[closed.end() :]):
        # The list ended at its "or": "no fever or chills, mild cough".
        return "denied" if re.search(r"\bn?or\b[^,]*$", gap) and " and " not in gap else "doubtful"
    if closed or _LIST_GOES_ON.match(text, end) or cue.words.startswith(_TAKES_LISTS):
        return "denied"
    if "," not in gap and not re.search(r"\band\b|&", gap):
        return "denied"
    if cue.words != "no":
        return "unaffected" if "," in gap and cue.words in ("without", "w/o") else "doubtful"
    # "HTN, no diabetes, asthma" is a list of separate statements.
    among_others = re.search(TERM, text[: cue.start].rpartition(";")[2]) or "allerg" in gap
    is_long = gap.count(",") > 1 or text.startswith(",", end) or "history" in gap
    is_described = qualifiers_in(gap.rpartition(",")[2])
    is_plain_list = is_long and not (among_others or is_described or re.search(r"\band\b", gap))
    return "denied" if is_plain_list else "doubtful"


def _is_filler(words: str) -> bool:
    return all(word in _FILLERS for word in _WORD.findall(words))


def _by_ending(text: str, end: int) -> Denial:
    return "denied" if _ITEM_ENDS.match(text, end) and not _EXCEPT.match(text, end) else "doubtful"

"""The words right beside a mention that change what it means, and reach no further.

Like cues, they are looked for in the masked sentence.
"""

import re
from collections.abc import Iterator

from vouchline_services.intake.domain.notes.cues import TERM, Cue
from vouchline_shared.clinical.passages import RELATIVE

_IS = (
    r"(?:(?:is|are|was|were|has|have|had|been|also|then|later|now|since|\w+ly|all|both|came back"
    r"|seems?|appears?|remains?|felt|deemed|thought|very) )*"
)
_MORE_TERMS = rf"(?:(?:,|,? and|,? or|/) ?{TERM})"
_TEST = r"(?:(?:skin |blood |rapid )?tests?|testing|screens?|serolog(?:y|ies)|swab|status)"
_LINK = (
    rf"(?:{_MORE_TERMS}+ (?:{_TEST} )?(?=(?:are|were|have)\b)"
    rf"|(?:/{TERM})*(?: (?:use|history|{_TEST}))?[ :(,-]*){_IS}"
)
_ENDS = r"(?= *(?:$|[,.;)]))"
_NEVER = r"(?:not|never) (?:be |been |yet |ever |\w+ly )*"
# What a drug list prints between a name and its status: "metformin 500 mg bid - stopped".
_DOSING = (
    r"(?: \d[\d.,]* ?[a-z]{1,5}\b(?: (?:po|sc|iv|daily|nightly|weekly|[bqt]i?d|od|once|twice))*"
    r"(?: (?:for|x) ?\d+ (?:days|weeks|months))?| course)?[ ,:(\[-]+"
)
_WHOSE = (
    r"(?:(?:his|her|their|the|an?|one|both|two|three|several|multiple|[mp]aternal|older|younger"
    r"|(?:first|second)[- ]degree) )*"
)

# The first that matches is taken.
_FOLLOWING = {
    "uncertain": rf"{_LINK}(?:(?:can ?|could )?{_NEVER}(?:ruled out|excluded|confirmed|diagnosed"
    r"|established|proven|suspected|likely|known|documented|thought|felt|supported|favou?red"
    r"|an? (?:issue|concern|problem)|applicable|assessed|asked|recorded|stated|specified|tested)\b"
    r"|(?:(?:entered|recorded|listed|coded) in error|(?:an? )?(?:incorrect|wrong|mis) ?diagnosis)"
    rf"|(?:suspected|possible|probable|likely|unknown|unclear|uncertain|n/a|r/o){_ENDS}"
    r"|(?:unlikely|less likely|doubtful|improbable)(?= *(?:$|[,.;)]|given|as\b|because|in view"
    r"|based))"
    r"|an? (?:possibility|concern|consideration)\b|retracted|refuted|disprove[dn]"
    r"|(?:to|should|must) be (?:ruled out|excluded)|(?:being )?considered|pending"
    r"|in the differential)|(?: \w+)? ?\?| (?:vs|versus)\b"
    rf"|(?<=\x01) (?:is|was) {_IS}(?:suspected|withdrawn|revised)|: *(?:0|false){_ENDS}"
    # A carrier, or an antibody, is not yet the disease.
    rf"|(?: or {TERM})+ {_IS}(?:possible|suspected|likely){_ENDS}"
    r"|(?<=\x01) (?:skin test (?:\w+ )?positive|screen (?:\w+ )?normal)"
    r"|(?<=\x01) (?:carrier|(?:core|surface) (?:antibod\w+|ab)\b|igg\b|surveillance|detection)"
    rf"|(?: criteria)? {_IS}not (?:met|fulfilled)"
    rf"|(?<=\x01) *[:-] *(?:vaccinated|immuni[sz]ed|immune{_ENDS}|screened"
    r"|(?:declined|refused) test)"
    rf"|(?<=\x02){_DOSING}not (?:currently )?tak(?:ing|en){_ENDS}",
    "negated": rf"{_LINK}(?:{_NEVER}(?:present|seen|found|detected|noted|identified|observed"
    r"|reported|appreciated|evident|apparent|demonstrated|visuali[sz]ed|elicited|endorsed)"
    r"|(?:ruled out|excluded)(?! (?:\w+ )?\x01)"
    r"|(?:absent|denied|negative|neg|-ve|non-?reactive)\b(?! for| [\x01-\x04]))"
    rf"|(?: use| history)?(?: *[:=|-] *|  +)(?:no|none|never|denies|nil|n)"
    rf"(?: (?:reported|known|noted|seen))?{_ENDS}|[- ]naive",
    "confirmed": rf"{_LINK}(?:positive|confirmed){_ENDS}",
    "started": rf"{_LINK}(?:started|initiated|begun|added|resumed|restarted|continued)\b",
    "qualified": r"(?:,| is| \(| ?-) ?(?:(?:poorly|not|well)[- ]controlled|uncontrolled|severe"
    r"|moderate|mild|stable|metastatic|recurrent|relapsed|refractory)(?= *(?:$|[,.;)]|on\b))",
    "hypothetical": r" (?:screening|prophylaxis|ppx|prevention|risk|vaccin\w+|immuni[sz]ation"
    r"|exposure|education|counsel\w+|precautions|clinic|specialist|contacts?|work-?up|scale"
    r"|score|questionnaire|test(?:ing)?\b(?!.{0,12}positive)|levels?|protocol)\b|-like"
    rf"|{_MORE_TERMS}* (?:may|might|can|could) (?:\w+ )?(?:occur|develop|result|happen)\b",
    "named_after": rf"(?<=\x01)(?:{_MORE_TERMS}* (?:vaccin|immuni[sz]|shots?\b|booster|toxoid)"
    r"|(?: [a-z-]+){0,2}? (?:scale|index|inventory|questionnaire|identification test)\b"
    r"| (?:activity|severity|symptom|assessment) score| assessment| (?:\w+ )?(?:plan|team)\b"
    r"| (?:ward|unit|alert|series|nurse|doctor)\b"
    r"| (?:volunteer|charity|research|awareness|leaflet|immun(?:e|ity))\b"
    r"|(?: \w+)? (?:antigen|antibod\w+|titer|titre|serology|pcr|panel"
    r"|culture)\b(?!.{0,25}(?:positive|negative)))",
    "allergy": rf"{_MORE_TERMS}*[ -](?:allerg(?:y|ies|ic)|intoleran\w+|hypersensitivity)\b",
    "relative": rf"(?:(?:,|,? and) {TERM})*"
    rf"(?:(?:(?: runs?| (?:is|are) common)? in| affect\w+| killed) {_WHOSE}"
    rf"(?:{RELATIVE}|family)| on {_WHOSE}(?:[mp]aternal|(?:mother|father|mum|mom|dad)'s) side"
    r"| on (?:both|either|one) sides? of (?:the|his|her) family"
    rf"| ?[(:-] ?(?:(?:his|her|[mp]aternal) )?{RELATIVE})\b",
    "declined": rf"{_LINK}(?:refused|declined|deferred|cancell?ed|contraindicated|postponed"
    rf"|(?:(?:should|must|to) be )?avoided|{_NEVER}(?:done|performed|given|started|taken|filled"
    r"|indicated|recommended|needed|required))"
    r"|(?<=\x02)(?: was prescribed)?,? but (?:s?he )?(?:has )?(?:never|did not|didn't|not)"
    r" (?:start|fill|took|take|collect|pick)\w*(?: it| them| up)*(?= *(?:$|[,.;)]))",
    "planned": rf"{_LINK}(?:planned|scheduled|booked|recommended|offered|advised|discussed"
    r"|(?:may|might|could) be (?:needed|required|necessary|an option)|evaluation|candidate"
    r"|will be|to be|tomorrow|next (?:week|month|year|\w+day))\b",
    "over": rf"(?:,? which)?{_LINK}(?:(?:treated and )?(?:resolved|cured|cleared(?! for| by)"
    rf"|healed)|stopped"
    r"|(?<=\x02 )not tolerated|(?:replaced (?:by|with)|(?:switched|changed) to)(?= \x02)"
    r"|discontinued|withdrawn|held|on hold|completed|subsided|settled(?! in)|disappeared|weaned off"
    rf"|gone(?: away|{_ENDS})"
    r"|no longer (?:present|seen|visible|evident|needed|taken)|in (?:\w+ )?remission|but quit|quit"
    rf"|(?:former|ex){_ENDS}|d/c'?d)\b|[- ]free\b| cessation"
    r"| (?:as an? (?:child|kid|teen\w*|infant|baby|toddler|boy|girl)"
    r"|in (?:childhood|infancy|the past\b(?! \w)))"
    rf"|(?<=\x02){_DOSING}{_IS}(?:stopped|discontinued|completed|finished|inactive|expired)"
    r"(?= *(?:$|[,.;)\]]|(?:in|on|last|yesterday)\b|\d))"
    rf"|(?<=\x01) in \d{{4}}, (?:which |now )?{_IS}resolved"
    r"|(?<=\x01)[^;\x01]{0,60}?\b(?:with|achiev\w+) (?:an? )?"
    r"(?:svr|sustained virolog\w+ resp)",
}
_AFTER = re.compile("|".join(f"(?P<{kind}>{words})" for kind, words in _FOLLOWING.items()))
_ALTERNATIVES = rf"(?:{TERM}(?:,? or | ?/ ?))*"
_LEADING = {
    # What a drug is kept in reserve for, or withheld for, need not have happened.
    "contingent": rf"(?:(?:prn|as (?:needed|required))(?: for)?|hold (?:{TERM} )?for"
    rf"|(?:hopes?|hoping|trying) for an?|leads? to) {_ALTERNATIVES}|\bcode ",
    "uncertain": r"(?:rather than|potential|impending|threatened|carrier (?:of|for)) (?:an? )?"
    rf"|either (?:{TERM} or )?|near-"
    r"|0(?:/| of )\d+ (?:\w+ ){0,3}positive for ",
    "awaited": r"(?:eligible for|wait(?:ing)?[- ]?list(?:ed)? for|approaching|booked for"
    r"|(?:being|under|undergoing) (?:evaluat\w+|assess\w+|work(?:ed)?[- ]?up) for"
    r"|(?:pre-?op\w*|preparation|preparing|consent(?:ed)?) for) (?:an? )?(?:\w+ )?"
    r"|pre-",
    "over": r"(?:outgr[eo]wn?|grew out of|healed|(?:sober|abstinent|clean) from"
    r"|(?:did not|didn't|could not|couldn't) tolerate) (?:his |her )?",
    "tolerated": r"(?<!not )(?<!n't )(?<!never )(?<!poorly )tolerat(?:es|ed) ",
}
_BEFORE = re.compile(
    r"\b(?:" + "|".join(f"(?P<{kind}>{words})" for kind, words in _LEADING.items()) + ")$"
)
# "Born to a diabetic mother", but not "a diabetic mother of two".
_INTRODUCED = re.compile(r"\b(?:of|to|has|with) (?:an?|his|her) $")
_DESCRIBES_RELATIVE = re.compile(rf"(?:[- ]positive)? {RELATIVE}\b(?! of)")
# "Other causes, such as gout and lupus, were ruled out."
_GIVES_EXAMPLES = re.compile(
    rf"(?:\b(?:such as|including|for) |\()(?:{TERM}(?:,? (?:and|or) |, ))*$"
)
_ALL_CLEARED = re.compile(
    rf"{_MORE_TERMS}*[,)]? (?=w[ae]|ha[sv]|came|returned){_IS}(?:returned )?"
    r"(?:ruled out|excluded|negative|normal|unremarkable)\b"
)
_SIGN = re.compile(r"\([+-]\)")
_MINUS_BEFORE = re.compile(r"(?:\(-\) ?|[øØ∅] ?)$")
_MINUS_AFTER = re.compile(r" ?\(-\)")
_DASH_BEFORE = re.compile(r"(?:^|[,;:] ?| )-$")
_DASH_AFTER = re.compile(r" ?-(?= *[,;.])")
_SIGNED_TERM = re.compile(r"[,;] ?[+-][\x01]")
_REACH = 80


def frames_of(text: str, start: int, end: int, after_dash: bool) -> dict[str, Cue]:
    """By kind. `after_dash` says that the sentence follows straight on a "-", as a bullet does."""
    near = max(0, start - _REACH)
    found = [_BEFORE.search(text, near, start), _AFTER.match(text, end)]
    frames = [_cue(each.lastgroup or "", each) for each in found if each]
    relative = _DESCRIBES_RELATIVE.match(text, end)
    if relative and _INTRODUCED.search(text, near, start):
        frames.append(_cue("relative", relative))
    cleared = _ALL_CLEARED.match(text, end) if text[start] == "\x01" else None
    is_denied = any(frame.kind == "negated" for frame in frames)
    if cleared and not is_denied and _GIVES_EXAMPLES.search(text, near, start):
        frames.append(_cue("uncertain", cleared))
    frames += _signs(text, start, end, after_dash)
    return {frame.kind: frame for frame in frames}


def _signs(text: str, start: int, end: int, after_dash: bool) -> Iterator[Cue]:
    """The last sign shows on which side they all stand: "(+) cough (-) fever"."""
    near = max(0, start - 4)
    signs = list(_SIGN.finditer(text))
    trail = signs and not re.match(r" ?[a-z\x01-\x04]", text[signs[-1].end() :])
    if minus := _MINUS_AFTER.match(text, end) if trail else _MINUS_BEFORE.search(text, near, start):
        yield _cue("negated", minus)
    elif dash := _MINUS_AFTER.match(text, end) if len(signs) == 1 else None:
        yield _cue("uncertain", dash)
    # A bare dash may be a minus or mere punctuation.
    elif dash := _DASH_AFTER.match(text, end) or _DASH_BEFORE.search(text, near, start):
        if dash.start() >= end or _SIGNED_TERM.search(text):
            yield _cue("uncertain", dash)
    elif start == 0 and after_dash and _SIGNED_TERM.search(text):
        yield Cue("uncertain", start, end, "")


def _cue(kind: str, found: re.Match[str]) -> Cue:
    return Cue(kind, found.start(), found.end(), found[0])

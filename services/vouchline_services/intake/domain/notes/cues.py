"""The words that change what a mention means.

They are looked for in a lower-case sentence whose mentions are masked, so that the "non" of
"non-small cell lung cancer" is not one.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import ascii_lowercase, ascii_uppercase

from vouchline_services.intake.domain.notes.forms import punctuated
from vouchline_shared.clinical.passages import RELATIVE
from vouchline_shared.clinical.terms.vocabulary import Mention

_MASKS = {"condition": "\x01", "medication": "\x02", "procedure": "\x03", "measurement": "\x04"}
TERM = r"[\x01-\x04]+"
# Keeps the length, which str.lower doesn't.
_PLAIN = str.maketrans(
    ascii_uppercase + "’\n\r\t\xa0–‑\x01\x02\x03\x04", ascii_lowercase + "'    --    "
)
_NOT = r"(?:not|\w+n't)"
# "Node-negative breast cancer" is a cancer.
_NOT_A_SUBTYPE = (
    r"(?<![a-z\x01-\x04]-)(?<![\x01-\x04] )(?<!node )(?<!smear )(?<!culture )(?<!receptor )"
)
_HISTORY = r"(?:history|hx|pmhx?)"
_REPORTS = (
    r"(?:report|say|said|state|note|notice|tell|told|describe|den(?:y|ie)|bring|brought|mention"
    r"|recall|call|found|observe|complain|think|feel|believe|explain|add|confirm|provide|witness"
    r"|accompan(?:y|ie))(?:s|d|ed)?\b|(?:is|are|was|were) (?:concerned|worried|present|at)"
)

# The first that matches at a word is taken, so the longer phrases come first.
_CUES = {
    # Negative in form, but denying nothing that follows.
    "harmless": rf"no (?:significant |interval )?(?:change|improvement|relief|response|increase)"
    rf"|not only|gram.negative|{_NOT} (?:\w+ly |been |well )?(?:respon\w+|tolerat\w+|improv\w+"
    r"|reliev\w+|controlled|resolv\w+|help\w*)|without (?:difficulty|improvement|relief|incident)"
    rf"|(?:no|without) (?:(?:known|significant|other|past|prior|previous|medical|relevant) )*"
    rf"(?:{_HISTORY}\b(?! *(?:of|for|:|[\x01-\x04]))|(?:acute |apparent )?distress"
    r"|complaints\b(?! of))"
    rf"|history of present(?:ing)? illness|(?:un)?like (?:his|her|their) {RELATIVE}",
    "uncertain": rf"(?:can ?not|can't|could not|unable to|{_NOT}) (?:be |been |yet )*"
    r"(?:rule[ds]? out|excluded?)|rul(?:e|ing) out|r/o|possibl[ey]|possibility of|probabl[ey]"
    r"|(?:un)?likely|suspect(?:ed|s)?|suspici(?:on|ous)|concern(?:s|ed|ing)? (?:for|of|that)"
    r"|worrisome for|c/f|question(?:able| of)|query|presum(?:ed|ptive|ably)|suggest(?:s|ive|ing|ed)"
    r"|(?:may|might|could)(?= (?:also |not |well )?(?:be|have|has|represent|indicate|reflect))"
    r"|differential|ddx|versus|vs|whether|unclear|uncertain|unsure|unknown if|equivocal|borderline"
    r"|(?:thought|felt|believed) to|compatible with|(?:in)?consistent with|c/w|doubt\w*"
    r"|in keeping with|perhaps|maybe|(?:poss|prob|susp)\.?|(?:probability|likelihood) of|mimic\w*"
    rf"|{_NOT} (?:clear|certain|sure|convinced|think|believe)|to (?:exclude|confirm|suggest)"
    r"|(?:thinks?|believes?|worried|afraid)(?= (?:that )?(?:s?he|it|this))"
    r"|wonder\w+|misdiagnos\w+"
    rf"|{_NOT} (?:due to|secondary to|because of)|(?:treated|managed) as(?! an? (?:in|out)patient)"
    r"|(?:not|never) (?:been )?(?:without|free (?:of|from))|mistaken for"
    r"|resembl\w+|reminiscent of"
    r"|similar to|s/o|(?:almost|nearly) had|(?:clinical )?question(?=:)"
    r"|(?:argu\w+|evidence) against|(?:side[- ]effects|complications),? (?:includ\w+|such as)",
    "investigated": r"(?:eval(?:uat\w+)?|assess(?:ed)?|work(?:ed)?[- ]?up|investigat\w+)"
    r" (?:for|of)",
    "hypothetical": r"if|unless|in case|in the event|(?:at )?risks? (?:factors? )?(?:of|for)"
    r"|(?:screen|test|check|monitor|watch|look|observ)\w*(?: \w+ly)? for"
    r"|red flags? (?:for|of)|screening|prophyla\w+ (?:for|against"
    r"|of)"
    r"|prevent(?:s|ing|ion)?|(?:vaccin|immuni[sz])\w+ (?:against|for)|expos(?:ure|ed) to"
    r"|contacts? with|(?:counsel\w+|educat\w+|warned|advised|information)"
    r" (?:on|about|re|regarding|of)"
    r"|(?:detection|assessment) of|(?:return|call) (?:for|with)|fears?|afraid of|worried about"
    r"|ask(?:s|ed|ing) about|chances? of|(?:prone|predispos\w+|susceptib\w+) to|leaflet"
    r"|seek (?:help|care|advice|medical|urgent)|call (?:us|911|(?:your|the) \w+)"
    r"|(?:carer|caregiver) (?:of|for|to)|(?:read|reading|heard|learn\w+|questions?) about"
    r"|(?:patients|people|persons|individuals|those|anyone) (?:with|who have|taking)"
    r"|risks (?:\w+ ){0,3}?(?:includ\w+|such as)|(?:prep|pep) (?:for|against)(?= \x01)"
    r"|contraindications(?=:| includ)|speciali[sz]\w+ in|(?:index|source) (?:case|patient)"
    r"|avoid(?:s|ing)?|goal|target|(?:keep|maintain|aim for)(?= (?:\w+ )?\x04| bp)|(?:trying"
    r"|wants?|wishes|hoping|plans?|planning) to (?:be(?= \x01)|become"
    r"|get)"
    r"|(?:can|may) (?:cause|lead to|develop)|should (?:s?he|the patient)|car(?:es|ing) for",
    "declined": r"refus\w+|declin(?:ed|es)|unable to (?:perform|undergo|have|take)|deferred"
    r"|not an? (?:\w+ )?candidate for|(?:ineligible|not eligible|unfit) for|instead of|cancell?ed"
    r"|(?:opted|decided|advised) against|spared",
    "planned": r"will|would|should|plan(?:s|ned|ning)?|scheduled?|recommend\w*|consider\w*|awaiting"
    r"|to (?:start|begin|undergo|receive)|(?:is|are) to be|(?:candidate|referred|listed|due"
    r"|transferred) for"
    r"|referral|offered|discuss\w*|needs?|interested in|proposed|upcoming|advised"
    r"|options? (?:includ\w+|is|are)|next step|(?:could|may|might|can) (?:try|start|add|offer)"
    r"|suggest(?= (?:start|add|try)ing)|(?:approval|authori[sz]ation|indications) for",
    "negated": r"(?:negative|neg|-ve|unremarkable|unrevealing) for|negatives includ\w+"
    rf"|negative(?= {_HISTORY})|fail(?:s|ed)? to (?:show|demonstrate|reveal|identify|detect|find)"
    r"|zero(?= \x01)|(?:free|absence|lack|none|clear) of|ruled out for|(?:rule[ds] out"
    r"|exclude[ds])(?= (?:\w+ )?[\x01])|den(?:y|ies|ied|ying)"
    rf"|no(?! longer)|{_NOT}|cannot|never|neither|without|w/o|nil|non(?=[- ]?[\x01-\x04])"
    rf"|{_NOT_A_SUBTYPE}(?:negative|neg|-ve|absent)(?= [\x01-\x04])",
    "personal": rf"personal(?= (?:medical )?{_HISTORY})",
    "family": rf"famil(?:y|ial) (?:\w+ )?{_HISTORY}|fhx?|fam hx",
    "informant": rf"(?:by|per|according to|with|to) (?:his|her|their|the|a) (?:\w+ )?{RELATIVE}"
    rf"(?!,? who\b(?! (?:has |had |also )*(?:{_REPORTS}))| having| with(?! (?:an? )?(?:\d|compl)))"
    rf"|brought (?:in )?by (?:his |her |their )?{RELATIVE}(?= with)|per {RELATIVE}|(?:mother"
    rf"|father) of"
    rf"|{RELATIVE}(?= (?:has |have |had |also )*(?:{_REPORTS}))",
    "relative": rf"{RELATIVE}(?! (?:risk|[\x01-\x04]+ (?:is|was)))"
    r"|(?:his|her|their) (?:(?:first|second|[a-z]+est) )?(?:child"
    r"|children"
    r"|baby|infant|twin|family)|[mp]aternal|donor"
    r"|(?:other|several|many|some) (?:children|kids|people|students|residents|workers)",
    "allergy": r"allerg(?:y|ies|ic)(?: reactions?)?(?: to|(?= *:)| includes?)"
    r"|(?:hypersensitiv\w+|intoleran\w+|(?:adverse |anaphylactic )?reactions?) (?:to|of)",
    "over": r"no longer|former(?:ly)?|ex(?=[- ]?[\x01-\x04])|(?<!to )quit|stopp(?:ed|ing)"
    r"|discontinu\w+"
    r"|d/c'?d"
    r"|completed|finished|used to|resolved|resolution of|remote|childhood|recovered from|gave up"
    r"|(?:weaned |taken )?off(?= [\x01-\x04])|held|hold(?:ing)?|(?<!to )stop|cured of|removal of"
    r"|(?:switch|chang|transition)ed from|r[au]n out of|came off",
    "past": rf"{_HISTORY}(?: (?:is |was )?(?:\w+ly |also |otherwise )?"
    r"(?:(?:significant|notable|remarkable|positive) for|includes?))?|h/o|previously|initially"
    r"|ever|background of",
    # Unlike "past", these reach only the item that they stand before.
    "earlier": r"s/p|status post|prior(?! to)|previous|(?<!the )past"
    r"|(?<!-)(?<!year )(?<!yr )old(?= [\x01-\x04])|baseline"
    r"|initial",
    "reason": r"present(?:s|ed|ing)|complain(?:s|ed|ing|ts?)|c/o|p/w|admitted|referred|brought"
    r"|comes|came|is seen|visit(?:s|ing)",
    "taking": r"(?:is|are) (?:\w+ )?(?:treat(?:ed|ing)|maintained|managed) (?:with|on)"
    r"|(?:switch|chang|transition)ed to|(?<=\x02 )to(?= \x02)"
    r"|tak(?:es?|ing)|us(?:es|ing)|use(?! *[,.;)]| n?or | and )"
    r"|receiv(?:es|ing)|continu\w+|start(?:ed|s)?|began"
    r"|current(?:ly)?|now|on(?= (?:\w+ )?(?:\x02|\x03+(?![\x03]| of| for)))",
    "did": r"had|was|were|took|received|underwent|treated|given|tried|failed|developed|suffered",
    "verb": r"has|have|is|are|report(?:s|ed)?|endorses|admits|notes|states|show(?:s|ed|ing)?"
    r"|reveal(?:s|ed|ing)?|demonstrat\w+|found|diagnosed|experienc\w+|confirm\w+|does|remains",
    "subject": r"s?he|patient|pt",
    "stop": r"but|however|(?:al)?though|except|(?:apart|aside) from|other than|besides|whereas"
    r"|while"
    r"|which|who|because|since|due to|secondary to|despite|after|until|(?<!not )yet|only"
    r"|positive for"
    r"|(?:significant|notable|remarkable) for|complicated by|c/b",
}
_CUE = re.compile(
    r"(?<![a-z0-9/'])(?:"
    + "|".join(f"(?P<{kind}>{words})" for kind, words in _CUES.items())
    + r")(?![a-z0-9])|(?P<semicolon>;)|(?P<open>\()|(?P<close>\))"
    r"|(?P<unticked>(?:\[ ?\]|☐)(?= ?[\x01-\x04]))|(?P<ticked>\[x\]|[☑☒])"
    r"|(?P<query>\?(?= ?[\x01-\x04])|(?<![^ ])\?(?=[a-z]))"
)


_SIGNS = {"query": "uncertain", "unticked": "hypothetical", "ticked": "semicolon"}


@dataclass(frozen=True, slots=True)
class Cue:
    kind: str
    start: int
    end: int
    words: str


def plain(sentence: str) -> str:
    return sentence.translate(_PLAIN)


def masked(sentence: str, mentions: Sequence[Mention]) -> str:
    text, pieces, position = plain(sentence), [], 0
    for mention in mentions:
        pieces += [text[position : mention.start]]
        pieces += [_MASKS[mention.concept.domain] * (mention.end - mention.start)]
        position = mention.end
    return punctuated("".join([*pieces, text[position:]]), sentence)


def cues_in(masked_sentence: str) -> Iterator[Cue]:
    for found in _CUE.finditer(masked_sentence):
        kind = found.lastgroup or ""
        yield Cue(_SIGNS.get(kind, kind), found.start(), found.end(), found[0])

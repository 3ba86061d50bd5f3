"""Reads a code's display, which may name a disease, drug or test that the patient doesn't have."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vouchline_clinical.terms.index import Domain
from vouchline_clinical.terms.words import SALTS, TOKEN, normal_word


class Span(NamedTuple):
    start: int
    end: int
    concept_id: str


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})(?!\w)", re.IGNORECASE)


# These overrule even a code: a doubtful diagnosis is often given the disease's own.
_DISCLAIMED = _any_of(
    r"suspect(?:ed)?|suspicion|suspicious|possible|probable|questionable|rule[d -]+out|r/o"
    r"|family (?:history|hx)|fhx?(?=:| of)|screening for|at (?:\w+ )?risk|risk (?:of|for)"
    r"|no (?:known|history|hx|evidence)"
)
_NOT_ABOUT = {
    "condition": _any_of(
        r"screen(?:ing)?|risk(?! (?:\w+ ){0,2}(?:cancer|leuk|pregnancy|myelo))|exposure to"
        r"|exposed to|contact with|carrier|susceptibility|predisposition|fear of|worried|concern"
        r"|counsell?ing|education|prevention|prophyla\w+|vaccin\w+|immuni[sz]ation|test(?:ing)?"
        r"|evaluation|observation for|examination|maternal|mother|inconclusive|in (?:family|father"
        r"|sibling)|(?<!-)absent|excluded|not (?:found|present|detected|pregnant)|denie[sd]"
        r"|negative for|donor|feared"
    ),
    "procedure": _any_of(
        r"referral|plan(?:ned|ning)?|education|counsell?ing|assessment|discussion|consent|declined"
        r"|refused|evaluation|awaiting|candidate|donor|removal|consultation|teaching|not (?:done"
        r"|carried out)|cancell?ed|recommend\w+|waiting list|weaning|temporary|closure"
    ),
    "medication": _any_of(r"placebo|flush|lock|not (?:done|given)"),
}
_WITHOUT = re.compile(
    r"\b(?:with or without|with and without|without|w/o|except|excluding|other than|no"
    r"|not(?! elsewhere| otherwise))\b.*?(?=,? with\b|,? due to\b|$)",
    re.IGNORECASE,
)
_UNASSERTED_BEFORE = re.compile(r"\b(?:non[- ]?|(?:or|through|versus|vs\.?) )$", re.IGNORECASE)
_ALTERNATIVE = re.compile(r",? (?:and/)?(?:or|versus|vs\.?) ", re.IGNORECASE)
_NOT_PREGNANT_NOW = _any_of(
    "history|past|previous|prior|post|after|following|termination|childbirth|puerperium|outcome"
)
_HISTORY = _any_of(
    r"(?:history|hx) of|h/o|old|status post|s/p|in remission|sequelae?"
    r"|^(?:prior|previous|past)|in the past"
)

_LOINC_PROPERTY = re.compile(
    r"\[(?:(?:mass|moles|#|units|enzymatic activity)/\W?volume|volume fraction|mass fraction"
    r"|entitic \w+|ratio|presence|interpretation|mass ratio|partial pressure)\]",
    re.IGNORECASE,
)
_METHOD = re.compile(r" by [^-]*$|/hemoglobin\.total|/1\.73 sq m\.predicted.*", re.IGNORECASE)
_IN_URINE = re.compile(r"(.+?)\W{1,3}(?:in )?urine", re.IGNORECASE)
_HARMLESS = frozenset(
    map(
        normal_word,
        "in of or the serum ser plasma plas blood bld whole venous arterial capillary poc level "  # noqa: SIM905
        "lvl count total score result value measured measurement calculated calc estimated auto "
        "automated test status finding observable entity lab panel random specimen tissue tumor "
        "cancer gene mutation analysis ag ab qual quant mcnc scnc ccnc , . ( ) / :".split(),
    )
)


def is_disclaimed(display: str) -> bool:
    return bool(_DISCLAIMED.search(display))


def is_history(display: str) -> bool:
    return bool(_HISTORY.search(display))


def readable_part(domain: Domain, display: str) -> str:
    """The display without what it denies, or nothing when it isn't about the patient's state."""
    if domain == "measurement":
        plain = _METHOD.sub("", _LOINC_PROPERTY.sub("", display))
        in_urine = _IN_URINE.fullmatch(plain.strip())
        return f"urine {in_urine[1]}" if in_urine else plain
    if is_disclaimed(display) or _NOT_ABOUT[domain].search(display):
        return ""
    return _WITHOUT.sub(";", display.replace("_", " "))


def asserted(domain: Domain, text: str, spans: Sequence[Span]) -> list[str]:
    """The concepts, among those found in `text`, that it states outright."""
    if domain == "measurement":
        return _sole_analyte(text, spans)
    found = []
    for span, following in zip(spans, [*spans[1:], None], strict=False):
        if _UNASSERTED_BEFORE.search(text, max(0, span.start - 12), span.start):
            continue
        if following and _ALTERNATIVE.fullmatch(text, span.end, following.start):
            continue
        if not (span.concept_id == "condition:pregnancy" and _NOT_PREGNANT_NOW.search(text)):
            found.append(span.concept_id)
    return found


def _sole_analyte(text: str, spans: Sequence[Span]) -> list[str]:
    """Any further word may make it another test: "glucose 2 hours post dose"."""
    for span in reversed(spans):
        text = f"{text[: span.start]} {text[span.end :]}"
    ids = {span.concept_id for span in spans}
    plain = "%" not in text and _HARMLESS.issuperset(map(normal_word, TOKEN.findall(text)))
    return list(ids) if plain and len(ids) == 1 else []


_WORD_OR_MARK = re.compile(
    r"[^\W\d_]+(?:['’]s\b)?|(?<![\d.])(?:19|20)\d\d\b(?! ?[a-zA-Z])|[?=]|\[ ?\]"
    r"|[:(] ?0(?![\d.])|[-−–] ?\)?\s*$"
)
# What comes first is what the entry is about: "biopsy for lymphoma".
_ABOUT_ANOTHER_THING = re.compile(r"(?i)\b(?:for|from|(?<!due )(?<!secondary )to)\b")
_DATES_ITSELF = _any_of("since|diagnosed|dx|history|hx|h/o|s/p")
# Phrases that are harmless, though not all of their words are.
_SET_PHRASES = _any_of(
    r"not (?:elsewhere|otherwise) \w+|not (?:intractable|stated as \w+|having achieved remission)"
    r"|(?:high|low|intermediate|standard)[- ]risk(?= (?!of|for)\w)|diet[- ]controlled"
    r"|post[- ]?op\w*|status post|(?:receptor|er|pr|her2|triple|gram)[- ]negative|non(?=[- ]\w)"
    r"|unknown (?:primary|origin|etiology)|unspecified whether"
    r"|(?:with|without) (?:\w+ ){1,3}failure"
)
# A brand, as RxNorm and Epic write one: "morphine [MS Contin]", "lisinopril (ZESTRIL)".
_BRAND = re.compile(
    r"(?![^])]{0,60}(?i:allerg|avoid|h[oe]ld|declin|refus|plan|stop|discont|error|\bno|needle|never))"
    r"(?:\[[A-Z][^][]{2,60}\]|\([A-Z][A-Z ,-]{3,60}\))"
)
_BESIDE_A_TEST = _HARMLESS | frozenset(
    map(
        normal_word,
        "by and fasting fingerstick meter glucometer bedside point care istat direct absolute abs "  # noqa: SIM905
        "dosing actual standing sitting lying supine oral cuff manual high sensitivity hs ifcc "
        "ngsp hplc ckd epi mdrd non african american afr mass volume moles units percent ratio "
        "mg g dl l ml mmol umol min m sq kg cm lb s p b instr "
        "full complete cbc fbc bmp cmp chol".split(),
    )
)


def unread(
    domain: Domain,
    text: str,
    spans: Sequence[Span],
    words: Mapping[str, frozenset[str]],
    vouched: str,
) -> list[str]:
    """The words outside `spans` that are not known to be harmless, nor among the `vouched`."""
    anywhere = {normal_word(word) for word in TOKEN.findall(vouched)}
    if domain == "measurement":
        anywhere |= _BESIDE_A_TEST
    else:
        anywhere |= words["joining"] - {"not"}
    if domain == "medication":
        anywhere |= words["dosing"] | SALTS
        text = _BRAND.sub(lambda found: " " * len(found[0]), text)
    describing = words["describing"] if domain in ("condition", "procedure") else frozenset()
    masked = list(_SET_PHRASES.sub(lambda found: "," * len(found[0]), text))
    for span in spans:
        masked[span.start : span.end] = "_" * (span.end - span.start)
    rest = "".join(masked)
    if domain == "condition" and (link := _ABOUT_ANOTHER_THING.search(text, 0, spans[0].start)):
        return [link[0]]
    is_dated = domain == "procedure" or _DATES_ITSELF.search(text)
    return [
        found[0]
        for found in _WORD_OR_MARK.finditer(rest)
        if (word := normal_word(found[0])) not in anywhere
        and not (word.isdigit() and is_dated)
        and not (word in describing and not rest.endswith(("_ ", "_-"), 0, found.start()))
    ]

"""Picks the sense in which a sentence uses a term."""

import re
from collections.abc import Iterator

from vouchline_clinical.terms.vocabulary import Mention, Terms

_DOSE = re.compile(
    r"(?i) \d[\d.,]* ?(?:mg|mcg|meq|g|units|iu)\b(?! ?/ ?[dm]?l)"
    r"| (?:supplement|tablet|inject|gel|patch|replacement|therapy)"
)
_TAKES = re.compile(r"(?i)\b(?:takes|taking|on|given|started|allergic to) $")
_ALLERGY = re.compile(
    r"(?i)(?:(?P<before>.+)[ -])?(?:allerg(?:y|ies|ic)|hypersensitivity|intolerance)"
    r"(?: reactions?)?(?: to (?P<after>.+))?"
)
_STILL_TO_QUIT = re.compile(r"(?i)to (?:quit|stop) (?P<habit>smoking)")
# Names that only a note's grammar can tell from a swab, a crop or a single pressure.
_BARE = re.compile(
    r"(?i)\b(?:(?P<alcohol_use>alcohol|etoh)|(?P<tobacco_use>tobacco)"
    r"|(?P<systolic_blood_pressure>bp|b/p|blood pressure))\b"
    r"|(?P<smoking>(?<=\bnon)smoker|\bsmoking status)\b"
)
# Each of these abbreviations has another common meaning, and needs its company in the sentence.
_COMPANY = {
    "MS": r"relaps|remitt|progressive|rrms|spms|neuro|demyelin|optic|izumab|interferon|fingolimod",
    "RA": r"sero(?:pos|neg)|erosive|joint|arthr|methotrexate|mtx|umab|etanercept|chloroquine",
    "PE": r"dvt|vte|thromb|embol|anticoag|xaban|warfarin|eliquis|xarelto",
    "ED": r"sildenafil|tadalafil|viagra|cialis|erecti|pde|libido|iief",
    "CF": r"cftr|caftor|sweat|f508|pancrea|bronchiect",
    "ALS": r"riluzole|edaravone|bulbar|motor neuron|weakness|fascicul",
    "PND": r"orthopnea|dyspnea|sob\b|edema",
    "HD": r"esrd|dialysis|ckd|fistula|mwf|renal",
    "RT": r"s/p|gy\b|chemo|palliative|adjuvant|cancer|ectomy|radiat",
    "ACS": r"stemi|angina|troponin|stent|pci|chest pain|coronary|cad\b",
    "SCC": r"cancer|carcinoma|skin|stage|s/p|biops|metasta|mohs|excis|of the",
}
# These have their usual meaning, except in this company.
_BAD_COMPANY = {
    "depression": r"\b(?:e[ck]g|st|\d ?[cm]m|ct|x-?ray|exam|leads?|lateral|inferior|respiratory)\b"
    r"|depression (?:of|in) the",
    "cva": r"tender|\b(?:back|flank|abd\w*|exam)\b",
    "af": r"soft|flat|fontan|amnio|\bvss\b",
    "dvt": r"dvt ?[-–:] ?(?:\w+ )?(?:heparin|lovenox|enoxaparin|lmwh|scd|sq\b|stocking)",
    "hypertension": r"hypertension(?: of the| in the"
    r"|,? \(?(?:ocular|portal|pulmonary|intracranial)(?! \w))",
}


def mentions_in(text: str, terms: Terms) -> list[Mention]:
    found = [_sense(mention, text, terms) for mention in terms.mentions(text)]
    named = [mention for mention in found if mention]
    bare = list(_bare(text, terms))
    covered = {at for each in named for at in range(each.start, each.end)} if bare else set()
    named += [each for each in bare if covered.isdisjoint(range(each.start, each.end))]
    return sorted(named, key=lambda mention: mention.start)


def is_ambiguous(text: str, start: int, end: int) -> bool:
    """Whether a name may mean something else here, as "MS" does on an echo."""
    name, around = text[start:end], text[max(0, start - 80) : end + 80]
    if bad := _BAD_COMPANY.get(name.lower()):
        return bool(re.search(bad, around, re.I))
    return name in _COMPANY and not re.search(_COMPANY[name], around, re.I)


def _bare(text: str, terms: Terms) -> Iterator[Mention]:
    for found in _BARE.finditer(text):
        if concept := terms.named((found.lastgroup or "").replace("_", " ")):
            yield Mention(*found.span(), concept)


def _sense(mention: Mention, text: str, terms: Terms) -> Mention | None:
    start, end = mention.start, mention.end
    if meant := _STILL_TO_QUIT.match(text, max(0, start - 3), end):
        smoking = terms.named("smoking", "condition")
        return Mention(*meant.span("habit"), smoking) if smoking else None
    if mention.concept.domain == "condition" and (allergy := _ALLERGY.fullmatch(text, start, end)):
        # The word itself is the grammar's, and "penicillin allergy" is that word beside a drug.
        side = "before" if allergy["before"] else "after"
        if allergy[side] is None:
            return None
        drug = terms.named(allergy[side], "medication")
        is_general = allergy[side].lower() in ("drug", "medication", "food")
        return Mention(*allergy.span(side), drug) if drug else None if is_general else mention
    if mention.concept.domain == "measurement" and (
        _DOSE.match(text, end) or _TAKES.search(text, max(0, start - 15), start)
    ):
        # Potassium and testosterone are labs, unless they are taken.
        return Mention(start, end, terms.named(text[start:end], "medication") or mention.concept)
    return mention

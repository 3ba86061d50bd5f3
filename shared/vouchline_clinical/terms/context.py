"""Drops or corrects a match when the words around it show that something else is meant."""

import re

from vouchline_clinical.terms.results import grade_at, qualitative_at
from vouchline_clinical.terms.scanning import Hit
from vouchline_clinical.terms.words import SALTS, normal_word

_NEAR = 24
_OTHER_THING_BEFORE = re.compile(r"\b(?:anti|pseudo|pre|peri|para)[- ]$", re.IGNORECASE)
_OTHER_THING_AFTER = re.compile(
    r"[- ]like\b|-free\b|[- ]sparing\b| (?:vaccin|immuniz|prophyla|(?-i:screening))", re.IGNORECASE
)
_NOT_THE_DRUG = re.compile(
    r"[- ](?:receptors?|antagonists?|reversal|antidotes?|binding|deficien\w+|secret\w+|sensitiz\w+"
    r"|levels?|concentrations?)\b",
    re.IGNORECASE,
)
_NOT_THE_TEST = re.compile(
    r"[- ](?:supplement|inhibitor|antagonist|blocker|lowering|targeted|directed|channel|infusion"
    r"|intake|restrict|containing|binder|tolerance|metabolism|transfusion|support|therap)",
    re.IGNORECASE,
)
_SALT = re.compile(rf"(?: +(?:{'|'.join(SALTS)})\b)+(?!\s*[<>≤≥=:])", re.IGNORECASE)
_RECEPTOR = re.compile(r"\s*(?:/|,|and\b|or\b|status\b|receptor|\()", re.IGNORECASE)
_KIDNEY_VALUE = re.compile(
    r"\)?\s*(?:of\s*|is\s*)?(?:\\?[<>≤≥=]|\d+\s*ml|(?:less|greater) than)", re.I
)
_ASA_CLASS = re.compile(
    r"\)?[\s:-]*(?:\\?[<>≤≥=]|(?:I{1,3}|IV|V|[1-6])\b|of\b|(?i:physical|class))"
)
_OTHER_STAGES = re.compile(
    r"\b(?:CKD|AKI|COPD|(?:kidney|renal) (?:dis|inj|fail|insuf)|hypertens|ulcer|heart failure"
    r"|fibrosis|endometriosis|parkinson|prolapse|retinopathy)",
    re.IGNORECASE,
)
_SHOUTED = re.compile(r"\s+(?:OF|of|the|THE|[A-Z]{4,})\b")
_LAST_WORDS = re.compile(r"[A-Za-z]+")
# Abbreviations that are also everyday words, or have an everyday meaning of their own.
_WORDS_TOO = frozenset({"ALL", "GOT", "MAP", "PAD", "GIST", "MASH", "MELD", "SHIM"})
_OTHER_MEANING = {
    "ED": re.compile(
        r"\b(?:the|in|to|at|from|an)\s+ED\b|ED\s+(?:visit|admission|physician|presentation|patient"
        r"|discharge|arrival|stay|staff)"
    ),
    "HR": re.compile(r"HR/|\d\s?HR"),
    "PT": re.compile(r"PT\s*(?:/\s*OT|is\b|was\b|has\b|with\b)"),
    "MS": re.compile(r"\d\s?MS|MS\s+[Cc]ontin|(?:[Aa]ltered|LC[-/]|GC[-/])\s?MS"),
    "RA": re.compile(r"(?:%|\bon)\s*\(?RA"),
    "PPM": re.compile(r"\d\s?PPM"),
    "Cr": re.compile(r"Cr\s?Cl"),
}
# Words that are a term only near certain others.
_NEEDS_COMPANY = {
    "nursing": re.compile(r"pregnan|lactat|breast", re.IGNORECASE),
    "pe": re.compile(r"DVT|VTE|thromb|embol"),
    "hd": re.compile(r"\bon HD|ESRD|dialysis"),
    "k": re.compile(r"(?<![\d\w/])(?<!\d )K[ :=]+\d\.\d"),
    "icd": re.compile(r"pacemaker|defib|CRT|PPM|\b(?:N?ICM|VT|VF|EF|HFrEF|CHF)\b|cardi", re.I),
    "crt": re.compile(r"pacemaker|defib|ICD|LBBB|resynchron|HFrEF"),
    "des": re.compile(r"stent|PCI|STEMI|\b(?:LAD|RCA|LCx|CAD)\b"),
    "avr": re.compile(r"s/p|valve|prosthe|\bAS\b|CABG"),
    "art": re.compile(r"HIV|retroviral"),
    "smoke": re.compile(r"cigar|tobacco|pack|\b(?:not|who|never|currently|he|she)\b|n't", re.I),
}
# A valve's lesion has a grade before it, and talk of the heart around it.
_VALVE_LESIONS = frozenset({"AS", "AR", "AI", "MR", "TR"})
_VALVE_GRADE = re.compile(
    r"\b(?:trace|trivial|mild|moderate|severe|critical|a?symptomatic|calcific|functional) $", re.I
)
_OF_THE_HEART = re.compile(
    r"(?i:echo|valv|gradient|murmur)|\b(?:TTE|TEE|AVA|[ST]AV[RI]|(?:LV)?EF|RVSP|LV|HF[rp]EF)\b"
)
_A_CODE = re.compile(r"[- ]?(?:9|10|11|O|[Cc]od\w+|[Cc]riteria)\b|:? [A-Z]\d\d")
# Drugs' short names that are other words too: "60% pred", "cis woman", "IPI score", "FCR tendon".
_SHY_DRUGS = frozenset(
    "ipi carbo cis gem cape iri doce bev dara len cabo osi cemi treme pred dex gent spiro dig empa "  # noqa: SIM905
    "dapa pem abi ribo chop fec fcr tch cmf bep".split()
)
_BEFORE_DRUG = re.compile(
    r"(?:\bs/p|\b(?:cycles?|doses?|courses?) of|\b(?:received|completed|started|takes|taking"
    r"|continues?|progressed on|adjuvant|neoadjuvant|weekly|treated with))\s+$",
    re.IGNORECASE,
)
_AFTER_DRUG = re.compile(
    r" ?\d+(?:\.\d+)? ?(?:mg|mcg)\b(?!/dl)| (?:[\d.]+ )?(?:taper|burst|daily|bid|qd|po|iv|auc"
    r"|chemo\w*|regimen)\b| ?[x×] ?\d",
    re.IGNORECASE,
)
_BETWEEN_DRUGS = re.compile(r" ?[/+&,-] ?| and | plus ")


def in_context(text: str, hits: list[Hit]) -> list[Hit]:
    redefined = _redefined(text, hits)
    kept: list[Hit] = []
    for at, hit in enumerate(hits):
        if _is_lone_short_name(text, hit, hits[max(0, at - 1) : at + 2]):
            continue
        if text[hit.start : hit.end] in redefined or (kept and hit.start < kept[-1].end):
            continue
        if ids := _meanings(text, hit):
            salt = _SALT.match(text, hit.end) if ids[0].startswith("drug:") else None
            kept.append(Hit(hit.start, salt.end() if salt else hit.end, " ".join(ids)))
    return kept


def _is_lone_short_name(text: str, hit: Hit, neighbours: list[Hit]) -> bool:
    written = text[hit.start : hit.end]
    if not hit.concept_ids.startswith("drug:") or normal_word(written) not in _SHY_DRUGS:
        return False
    if text[max(0, hit.start - 2) : hit.start].strip().endswith("%"):
        return True
    if _AFTER_DRUG.match(text, hit.end):
        return False
    if _BEFORE_DRUG.search(text, max(0, hit.start - _NEAR), hit.start) and written != "spiro":
        return False
    return not any(
        other.concept_ids.startswith("drug:")
        and _BETWEEN_DRUGS.fullmatch(text, min(hit.end, other.end), max(hit.start, other.start))
        for other in neighbours
        if other is not hit and not _are_names(text, hit, other)
    )


def _are_names(text: str, one: Hit, other: Hit) -> bool:
    """ "Cis/gem" is a regimen, but "Bev and Len" may be people."""
    both = text[min(one.start, other.start) : max(one.end, other.end)]
    is_shy = normal_word(text[other.start : other.end]) in _SHY_DRUGS
    return is_shy and both[0].isupper() and not re.search("[/+-]", both)


def _meanings(text: str, hit: Hit) -> list[str]:
    written, ids = text[hit.start : hit.end], hit.concept_ids.split()
    near = max(0, hit.start - _NEAR)
    if _OTHER_THING_BEFORE.search(text, near, hit.start) and not ids[0].startswith("procedure:"):
        return []
    if _OTHER_THING_AFTER.match(text, hit.end) or _means_something_else(text, hit):
        return []
    if ids[0] == "cancer_stage" and written.lower() == "stage":
        is_other = _OTHER_STAGES.search(text, near, hit.end + _NEAR)
        return ids if grade_at(text, hit.end) and not is_other else []
    if written == "HR" and qualitative_at(text, hit.end):
        return ["hormone_receptor"]
    if written == "ASA":
        is_class = _ASA_CLASS.match(text, hit.end)
        return [i for i in ids if (i == "asa_class") == bool(is_class)]
    if written == "EGFR" and _KIDNEY_VALUE.match(text, hit.end):
        return ["egfr"]
    if _NOT_THE_DRUG.match(text, hit.end):
        return [i for i in ids if not i.startswith("drug:")]
    if _NOT_THE_TEST.match(text, hit.end):
        return [i for i in ids if ":" in i]
    return ids


def _means_something_else(text: str, hit: Hit) -> bool:
    written = text[hit.start : hit.end]
    if written in _WORDS_TOO:
        return bool(_SHOUTED.match(text, hit.end))
    if written in ("ER", "PR"):
        return not (qualitative_at(text, hit.end) or _RECEPTOR.match(text, hit.end))
    if written in _VALVE_LESIONS:
        is_graded = _VALVE_GRADE.search(text, max(0, hit.start - _NEAR), hit.start)
        around = max(0, hit.start - 5 * _NEAR), hit.end + 5 * _NEAR
        return not (is_graded and _OF_THE_HEART.search(text, *around))
    if written == "ICD" and _A_CODE.match(text, hit.end):
        return True
    if company := _NEEDS_COMPANY.get(written.lower()):
        return not company.search(text, max(0, hit.start - 2 * _NEAR), hit.end + 2 * _NEAR)
    if written in _OTHER_MEANING:
        others = _OTHER_MEANING[written].finditer(text, max(0, hit.start - _NEAR), hit.end + _NEAR)
        return any(other.start() <= hit.start < other.end() for other in others)
    return False


def _redefined(text: str, hits: list[Hit]) -> set[str]:
    """Abbreviations that the text gives another meaning: "partial response (PR)"."""
    found = set()
    for before, hit in zip([None, *hits], hits, strict=False):
        written = text[hit.start : hit.end]
        if not written.isupper() or text[hit.start - 1 : hit.start] != "(":
            continue
        words = _LAST_WORDS.findall(text, max(0, hit.start - 80), hit.start)[-len(written) :]
        if "".join(word[0] for word in words).upper() != written:
            continue
        follows_term = before is not None and hit.start - before.end <= 2
        if not follows_term or (
            len(written) == 2 and before and before.concept_ids != hit.concept_ids
        ):
            found.add(written)
    return found

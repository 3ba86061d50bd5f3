"""Spells a tumour marker's or a genomic variant's Observation as an oncologist would write it."""

import re
from functools import lru_cache

from vouchline_clinical.fhir.codes import read_coded
from vouchline_clinical.fhir.shapes import members, number, string
from vouchline_clinical.terms.results import LOINC_RESULTS, SNOMED_RESULTS
from vouchline_clinical.tumors.words import SIGN
from vouchline_contracts.model import Json

_BY_LOINC = {
    "ER": "16112-5 85337-4 40556-3 14228-1 85329-1",
    "PR": "16113-3 85339-0 40557-1 14230-7 85325-9",
    "HER2": "48676-1 85319-2 18474-7",
    "HER2 ISH": "31150-6 85318-4",
    "MSI": "43368-0 81695-9 62862-8",
    "TMB": "94076-7",
    "PD-L1": "83052-1",
    "EGFR": "21665-5",
    "ALK": "78205-2",
    "KRAS": "21702-6",
    "NRAS": "21719-0",
    "BRAF": "58483-9",
    "BRCA": "50995-0",
    "BRCA1": "21636-6",
    "BRCA2": "38530-2",
}
_NAMES = {code: name for name, codes in _BY_LOINC.items() for code in codes.split()}
_VARIANT, _GENE, _SIGNIFICANCE, _ORIGIN = "69548-6", "48018-6", "53037-8", "48002-0"
_PROTEIN, _DETAILS = "48005-3", ("48005-3", "81252-9", "48004-6", "81290-9")
_KINDS = {
    "fusion": "fusion|rearrangement|translocation",
    "amplification": "amplification|copy.number.(?:gain|increase)",
    "deletion": "copy.number.(?:loss|decrease)",
}
_CHANGE = re.compile(r"p\.\(?([\w*]+)")
_RESULTS = SNOMED_RESULTS | LOINC_RESULTS
VALUES = ("valueCodeableConcept", "valueString", "valueQuantity")


def spelled(observation: Json) -> str:
    """Whatever has no place in the notation stays in the text, so that it is seen to be unread."""
    code = read_coded(observation.get("code"))
    name = next((_NAMES[each] for each in code.codes if each in _NAMES), code.quote)
    if _VARIANT not in code.codes and not _is_of_a_tumor(name):
        return ""
    value = read_coded(observation.get("valueCodeableConcept") or observation.get("valueString"))
    known = next((_RESULTS[each] for each in value.codes if each in _RESULTS), None)
    result = value.quote if known is None else "positive" if known else "negative"
    if (figure := number(observation, "valueQuantity", "value")) is not None and not result:
        sign, unit = (string(observation, "valueQuantity", key) for key in ("comparator", "unit"))
        result = f"{sign or ''}{figure:g} {(unit or '').replace('{score}', '')}".strip()
    if _VARIANT in code.codes:
        return _variant(observation, result)
    is_narrower = name != code.quote and any(
        map(re.compile(r"[A-Z]\d{2,}|[Ee]xon").search, code.typed)
    )
    return f"{code.quote if is_narrower else name}: {result}"


@lru_cache(maxsize=4096)
def _is_of_a_tumor(name: str) -> bool:
    return bool(SIGN.search(name))


def _variant(observation: Json, result: str) -> str:
    parts = [
        (read_coded(part.get("code")).codes, read_coded(part.get(VALUES[0]) or part.get(VALUES[1])))
        for _, part in members(observation, "component")
    ]

    def said(*codes: str) -> list[str]:
        return [value.quote for names, value in parts if any(code in names for code in codes)]

    rest = " ".join(value.quote for names, value in parts if _GENE not in names)
    details = " ".join(said(*_DETAILS))
    protein = found[1] if (found := _CHANGE.search(details)) else " ".join(said(_PROTEIN))
    kind = next(
        (kind for kind, words in _KINDS.items() if re.search(words, rest, re.I)), "mutation"
    )
    genes = said(_GENE)
    if result != "positive" and details and not protein:
        kind = details  # One variant is absent, and we can't tell which.
    significance = " ".join(said(_SIGNIFICANCE)).lower().removeprefix("likely pathogenic")
    words = (*said(_ORIGIN), significance, " and ".join(genes), protein, kind, result)
    return " ".join(filter(None, words))

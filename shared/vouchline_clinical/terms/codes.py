"""One spelling for each code, whatever its system was called."""

import re
from collections.abc import Iterator
from functools import lru_cache

_SYSTEMS = {
    "sct": r"sct|sctid|snomed(?:[-_ ]?ct)?(?:_us)?|.*snomed\.info/.*|.*\.113883\.6\.96",
    "loinc": r"loinc|.*\bloinc\.org|.*\.113883\.6\.1",
    "rxnorm": r"rxcui|(?:.*/)?rxnorm|.*\.113883\.6\.88",
    "cpt": r"(?:.*/)?cpt|.*\.113883\.6\.12",
    "icd10pcs": r".*(?:icd-?10-?pcs|procedure-icd10|medicare/coding/icd10)|.*\.113883\.6\.4",
    "icd9pcs": r".*(?:icd-?9-?pcs|procedure-icd9)|.*\.113883\.6\.104",
    "icd10": r"(?:.*[/-])?icd[-_ ]?10(?:[-_ ]?(?:cm|who))?|.*\.113883\.6\.(?:90|3)",
    "icd9": r"(?:.*[/-])?icd[-_ ]?9(?:[-_ ]?cm)?(?:/diagnosis)?|.*\.113883\.6\.(?:103|42|2)",
    "mondo": r"mondo|.*/mondo(?:\.owl)?",
}


@lru_cache(maxsize=1024)
def system_key(system: str) -> str:
    written = system.strip().rstrip("/").lower()
    return next((key for key, form in _SYSTEMS.items() if re.fullmatch(form, written)), written)


def code_key(system: str, code: str) -> str:
    key = system_key(system)
    if key.startswith("icd"):
        code = code.replace(".", "").upper()
    return f"{key}|{code.strip()}"


def broader_keys(system: str, code: str) -> Iterator[str]:
    """The code's key, then, in ICD, those of the categories above it."""
    key = code_key(system, code)
    yield key
    if system_key(system) in _SYSTEMS and key.startswith("icd"):
        for end in range(len(key) - 1, key.index("|") + 2, -1):
            yield key[:end]


def is_history_code(system: str, code: str) -> bool:
    return bool(
        re.match(r"icd10\|(?:Z8[5-7]|I252|I69)|icd9\|(?:V1[0-3]|412|438)", code_key(system, code))
    )

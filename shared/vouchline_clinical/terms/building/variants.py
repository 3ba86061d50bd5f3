"""Other word orders and spellings of a name, as phrase keys."""

import re
from itertools import product

from vouchline_clinical.terms.index import Domain

_HEADS = (
    "squamous cell carcinoma|transitional cell carcinoma|basal cell carcinoma|small cell carcinoma"
    "|urothelial carcinoma|carcinoma in situ|benign tumor|adenocarcinoma|carcinoma|cancer|tumor"
    "|melanoma|sarcoma|lymphoma|disease|infection|fracture|cirrhosis|stenosis|aneurysm|ulcer"
    "|obstruction|stricture|transplant|biopsy|resection|surgery|replacement"
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^malignant (.+) tumor$", r"\1 cancer"),
        (r"^malignant tumor of (.+)$", r"\1 cancer"),
        (rf"^({_HEADS}) of (.+)$", r"\2 \1"),
        (r"^(.+) cancer$", r"malignant tumor of \1"),
        (r"^(.+) cancer$", r"malignant \1 tumor"),
        (rf"^(.+?) ({_HEADS})$", r"\2 of \1"),
        (r"^(.+?) (?:, )?((?:type|stage) \w+)$", r"\2 \1"),
        (r"^((?:type|stage) \w+) (.+)$", r"\2 \1"),
        (r"^((?:type|stage) \w+) (.+)$", r"\2 , \1"),
        (r"\b(non|anti|pre|post|peri|intra) (?=[a-z]{3})", r"\1"),
        (r"\b(non|anti)(?=[a-z]{5})", r"\1 "),
    )
]
_ANY_REWRITE = re.compile(rf"\b(?:{_HEADS}|type|stage|non|anti|pre|post|peri|intra)")
_MOST_WORDS = 7


def other_specimens(key: str) -> list[str]:
    """Phrases that contain a blood test's name, and are not that test."""
    if key.count(" ") > 1:
        return []
    return [
        f"{specimen} {key}" for specimen in ("urine", "urinary", "csf", "fluid", "stool", "fecal")
    ]


def variants(key: str, domain: Domain) -> list[str]:
    if domain == "measurement":
        forms = product(
            ("", "serum ", "plasma ", "blood "), ("", " level", " concentration", " value")
        )
        return [f"{before}{key}{after}" for before, after in forms][1:]
    if key.count(" ") >= _MOST_WORDS or not _ANY_REWRITE.search(key):
        return []
    found = {key: None}
    for pattern, replacement in _REWRITES[-2:] if domain == "medication" else _REWRITES:
        for known in list(found):
            if pattern.search(known):
                found[pattern.sub(replacement, known)] = None
    return [variant for variant in found if variant != key and variant.count(" of ") < 2]

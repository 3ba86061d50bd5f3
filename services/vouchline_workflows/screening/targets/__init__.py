"""What the catalog and eligibility both know about targets: their words, and their signs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from math import inf, nextafter

from vouchline_clinical.stems import stems_in
from vouchline_clinical.terms.vocabulary import Terms

_ROWS = [
    [[name.strip() for name in cell.split(";") if name] for cell in f"{line}\t\t\t".split("\t")[:4]]
    for line in files(__name__).joinpath("signs.tsv").read_text("utf-8").splitlines()
    if not line.startswith("#")
]
_TUMOUR = re.compile(r"\w*(?:carcinoma|cancer|neoplasm|tumou?r|malignan)\w*")


@dataclass(frozen=True)
class Signs:
    """What suggests a concept. A kind of any of these concepts counts too."""

    related: frozenset[str]
    # An analyte, and the lowest and the highest value that define the disease.
    results: frozenset[tuple[str, float, float]]
    treatments: frozenset[str]


@lru_cache(maxsize=4096)
def signs_of(concept: str, terms: Terms) -> Signs:
    related, results, treatments = set[str](), set[tuple[str, float, float]](), set[str]()
    has_row = False
    for (name,), kin, defining, specific in _ROWS:
        for disease in _ids([name], terms):
            is_above = terms.is_a(concept, disease)
            # Metastases suggest a cancer, but not every cancer suggests every other.
            if is_above or (terms.is_a(disease, concept) and name != "metastasis"):
                has_row |= is_above
                is_of_any = name == "metastasis" and _families(concept, terms, but=disease)
                related |= set() if is_of_any else {disease, *_ids(kin, terms)}
                results |= set(map(_result, defining))
                treatments |= set(_ids(specific, terms))
    if not has_row and is_cancer(concept, terms):
        related |= _families(concept, terms)
    return Signs(frozenset(related), frozenset(results), frozenset(treatments))


def is_cancer(concept: str, terms: Terms) -> bool:
    return any(terms.is_a(concept, each) for each in _ids(["cancer"], terms))


def holds_words(text: str, name: str) -> bool:
    """Whether a text has the telling words of a name: all of two, or most of more."""
    stems = _stems(name)
    if not stems:
        return bool(re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", text))
    return len(stems & _stems(text)) >= min(len(stems), max(2, (len(stems) + 1) // 2))


@lru_cache(maxsize=8192)
def _stems(text: str) -> frozenset[str]:
    return frozenset(stems_in(text))


def _families(concept: str, terms: Terms, but: str = "") -> set[str]:
    """What it is named after: a record of one gastric cancer may be of any other."""
    own = _naming(concept, terms)
    return {
        each
        for each in terms.ancestors(concept) - {but}
        if set() < _naming(each, terms) <= own and is_cancer(each, terms)
    }


def _naming(concept: str, terms: Terms) -> set[str]:
    words = set(re.findall(r"\w+", _TUMOUR.sub("", terms.names(concept)[0].lower())))
    return set() if words <= {"cell", "squamous", "metastasis", "metastatic", "solid"} else words


def _ids(names: list[str], terms: Terms) -> Iterator[str]:
    return (found.id for name in names if (found := terms.named(name)))


def _result(written: str) -> tuple[str, float, float]:
    match written.replace("..", " ").split():
        case analyte, "positive":
            return analyte, 1, 1
        case analyte, ">", bound:
            return analyte, nextafter(float(bound), inf), inf
        case analyte, "<", bound:
            return analyte, -inf, nextafter(float(bound), -inf)
        case analyte, low, high:
            return analyte, float(low), float(high)
    raise ValueError(written)

"""Puts the sources together, in the order in which they depend on each other."""

import hashlib
import re
from collections.abc import Iterable

import orjson

from vouchline_clinical.terms.building import drugs, icd, mondo, tables
from vouchline_clinical.terms.building.draft import Draft
from vouchline_clinical.terms.building.words import known_words
from vouchline_clinical.terms.index import Index
from vouchline_clinical.terms.words import normal_word, phrase_key


def build_index() -> Index:
    diseases, categories = mondo.read_mondo(), icd.read_icd()
    draft = Draft()
    mondo.add_diseases(draft, diseases)
    tables.add_concepts(draft, "condition", "conditions.tsv")
    mondo.repair_cancers(draft)
    definitions = [disease.get("description") or "" for disease in diseases.values()]
    drugs.add_drugs(
        draft, _words_of([*definitions, *(c.description for c in icd.flattened(categories))])
    )
    tables.add_concepts(draft, "procedure", "procedures.tsv")
    tables.add_analytes(draft)
    ignored = tables.non_terms("ignore")
    index = draft.finish(ignored, tables.non_terms("hide"))
    _inherit_icd_prefixes(index)
    icd.add_icd(index, categories, frozenset(map(phrase_key, ignored)))
    diseased = (c for c in icd.flattened(categories) if re.match("[A-NQ]|R[0-6]", c.code))
    index.entry_words = tables.entry_words([category.description for category in diseased])
    labels = [disease["label"] for disease in diseases.values()]
    coded = (text for c in icd.flattened(categories) for text in (c.description, *c.includes))
    index.words = known_words([*definitions, *labels, *coded])
    content = orjson.dumps(vars(index), option=orjson.OPT_SORT_KEYS)
    index.version = hashlib.sha256(content).hexdigest()[:12]
    return index


def _words_of(prose: Iterable[str]) -> frozenset[str]:
    """Medical prose stands in for a dictionary of ordinary words."""
    return frozenset(map(normal_word, set(re.findall(r"\b[a-z]+", " ".join(prose)))))


def _inherit_icd_prefixes(index: Index) -> None:
    """Look-up stops at the longest prefix, so that one must hold what the shorter ones say."""
    listed = dict(index.codes)
    for key in listed:
        if key.startswith("icd"):
            above = [listed[key[:end]] for end in range(len(key), 0, -1) if key[:end] in listed]
            index.codes[key] = " ".join(above)

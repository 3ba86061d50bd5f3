"""Puts the sources together, in the order in which they depend on each other."""

import hashlib

import orjson

from vouchline_shared.clinical.terms.building import mondo, tables
from vouchline_shared.clinical.terms.building.draft import Draft
from vouchline_shared.clinical.terms.index import Index


def build_index() -> Index:
    draft = Draft()
    mondo.add_diseases(draft, mondo.read_mondo())
    tables.add_concepts(draft, "condition", "conditions.tsv")
    tables.add_concepts(draft, "medication", "drugs.tsv")
    tables.add_analytes(draft)
    index = draft.finish(["disease", "syndrome", "human disease"], [])
    content = orjson.dumps(index, option=orjson.OPT_SORT_KEYS)
    index.version = hashlib.sha256(content).hexdigest()[:12]
    return index

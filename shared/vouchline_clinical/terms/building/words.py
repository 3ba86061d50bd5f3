"""The English and clinical words of the sources' prose and of our own tables."""

import re
from collections.abc import Iterable, Iterator

from cellxgene_ontology_guide.entities import Ontology
from cellxgene_ontology_guide.supported_versions import CXGSchema

from vouchline_clinical.terms.building import tables

_TABLES = ("analytes", "conditions", "drug_classes", "entry_words", "procedures", "words")
_WORD = re.compile(r"\b[a-z]{2,}\b")


def known_words(prose: Iterable[str]) -> str:
    """Synonyms are left out, since some are in other languages."""
    own = (cell for name in _TABLES for row in tables.rows(f"{name}.tsv", 1) for cell in row)
    text = " ".join((*prose, *_anatomy_and_assays(), *own))
    return " ".join(sorted({*_WORD.findall(" ".join({*text.lower().split()}))}))


def _anatomy_and_assays() -> Iterator[str]:
    for ontology in (Ontology.EFO, Ontology.PATO, Ontology.UBERON):
        for term in CXGSchema().ontology(ontology.name).values():
            yield f"{term['label']} {term.get('description') or ''}"

"""Diseases from MONDO, as cellxgene-ontology-guide ships it."""

import re
from typing import Any

from cellxgene_ontology_guide.entities import Ontology
from cellxgene_ontology_guide.supported_versions import CXGSchema

from vouchline_clinical.terms.building.draft import Draft, Trust

_HUMAN_DISEASE = "MONDO:0700096"
_INJURY = "MONDO:0021178"
# MONDO's acronyms are mostly of rare diseases, and collide with everything.
_ACRONYM = re.compile(r"\S{1,4}|\S*[A-Z0-9]\S*[A-Z0-9]\S*|[A-Z0-9\W]+|\S{1,4}[ -]\S{1,2}")
_INVERTED = re.compile(r", (?!type|stage)|[(;]| - ")
# MONDO puts some of these under a cancer because of their site, their gene or the risk they carry.
_NO_CANCER = re.compile(
    r"Lynch|Muir-Torre|predisposition|susceptibility|hypoplasia|dysgenesis|hyperplasia|keratosis"
    r"|fibrous dysplasia|meningioma|cystadenoma|neurofibroma|ganglioneuroma|schwannoma|granuloma$"
    r"|lobular neoplasia|thrombocytopenia|deposition disease"
)
_CANCER = re.compile(r"^(?!.*(?:predisposition|susceptibility)).*(?:malignant|carcinoma|sarcoma)")
_MOST_WORDS = 10


def read_mondo() -> dict[str, Any]:
    return {
        key: term
        for key, term in CXGSchema().ontology(Ontology.MONDO.name).items()
        if not term["deprecated"] and {_HUMAN_DISEASE, _INJURY} & {key, *term["ancestors"]}
    }


def add_diseases(draft: Draft, mondo: dict[str, Any]) -> None:
    for key, term in mondo.items():
        draft.add("condition", label := _everyday_label(term), Trust.LABEL, key)
        if label != term["label"]:
            draft.name(key, term["label"], Trust.LABEL)
        draft.nodes[key].parents = sorted(
            parent for parent, steps in term["ancestors"].items() if steps == 1 and parent in mondo
        )
        for synonym in term.get("synonyms", ()):
            if synonym != label and _is_usable(synonym):
                draft.name(key, synonym, Trust.SYNONYM)


def _everyday_label(term: dict[str, Any]) -> str:
    """ "Obesity" for "obesity disorder", where MONDO has both."""
    label: str = term["label"].removesuffix(" (disease)")
    shorter = re.sub(r" (?:disease|disorder)$", "", label)
    return shorter if shorter in term.get("synonyms", ()) and _is_usable(shorter) else label


def _is_usable(synonym: str) -> bool:
    return not (
        _ACRONYM.fullmatch(synonym) or _INVERTED.search(synonym) or synonym.count(" ") > _MOST_WORDS
    )


def repair_cancers(draft: Draft) -> None:
    """Groups the solid tumours, which blood cancers disown in our table, and frees the benign."""
    cancer, solid = draft.find("condition", "cancer"), draft.find("condition", "solid tumor")
    assert cancer and solid
    for key, node in draft.nodes.items():
        if cancer in node.parents and key.startswith("MONDO:"):
            node.parents.append(solid)
        if _NO_CANCER.search(node.names[0]) and not _CANCER.search(node.names[0]):
            node.disowned.append(cancer)

"""SSSOM mappings. A code counts for a concept when it is the same as it, or narrower."""

import logging
from collections import Counter
from pathlib import Path

import yaml

from vouchline_clinical.terms.site.additions import DOMAINS, Additions, RowError
from vouchline_clinical.terms.vocabulary import Concept

logger = logging.getLogger(__name__)

_REQUIRED = ("subject_id", "predicate_id", "object_id")
_OUR_PREFIXES = ("MONDO:", "vouchline:", "condition:", "drug:", "procedure:")
_BOTH_WAYS = (("object", "subject"), ("subject", "object"))
# For each predicate, the (narrower, broader) pairs that it allows.
_DIRECTIONS = {
    "skos:exactmatch": _BOTH_WAYS,
    "owl:equivalentclass": _BOTH_WAYS,
    "skos:narrowmatch": (("object", "subject"),),
    "skos:broadmatch": (("subject", "object"),),
    "rdfs:subclassof": (("subject", "object"),),
}


class MappingReader:
    def __init__(self, additions: Additions, columns: list[str], preamble: list[str]) -> None:
        if missing := [column for column in _REQUIRED if column not in columns]:
            raise RowError(f"SSSOM needs the column {missing[0]!r}")
        self._additions = additions
        self._systems = _curie_map(preamble)
        self._skipped: Counter[str] = Counter()

    def add(self, row: dict[str, str]) -> None:
        for column in _REQUIRED:
            if ":" not in row.get(column, ""):
                raise RowError(f"{column} must be written PREFIX:code, not {row.get(column, '')!r}")
        directions = _DIRECTIONS.get(row["predicate_id"].lower())
        if not directions or "predicate_modifier" in row or "sssom:NoTermFound" in row.values():
            self._skipped["that state no exact or narrower match"] += 1
            return
        known = {side: self._concepts(row, side) for side in ("subject", "object")}
        for narrower, broader in directions:
            if known[broader] and not row[f"{narrower}_id"].startswith(_OUR_PREFIXES):
                self._add_code(known[broader], row[f"{narrower}_id"])
                return
        if any(row[f"{side}_id"].startswith("MONDO:") and not known[side] for side in known):
            self._skipped["for MONDO terms that this release lacks"] += 1
        elif any(known.values()):
            self._skipped["whose code is broader than its concept"] += 1
        else:
            raise RowError(
                f"neither {row['subject_id']} nor {row['object_id']} is a known concept or code"
            )

    def report(self, path: Path) -> None:
        for reason, count in self._skipped.items():
            logger.warning("%s: skipped %d mappings %s", path, count, reason)

    def _concepts(self, row: dict[str, str], side: str) -> list[Concept]:
        curie = row[f"{side}_id"]
        terms = self._additions.terms
        if concept := terms.concept(curie) or terms.concept(curie.removeprefix("vouchline:")):
            return [concept]
        prefix, _, code = curie.partition(":")
        ids = [i for domain in DOMAINS for i in terms.coded(domain, [(prefix, code)], ())]
        return [concept for concept in map(terms.concept, ids) if concept]

    def _add_code(self, concepts: list[Concept], curie: str) -> None:
        prefix, _, code = curie.partition(":")
        for system in {prefix, self._systems.get(prefix, prefix).rstrip("#/_")}:
            for concept in concepts:
                self._additions.add_code(concept, system, code)


def _curie_map(preamble: list[str]) -> dict[str, str]:
    block = "".join(line[1:] for line in preamble if line.startswith("#"))
    if "curie_map" not in block:
        return {}
    try:
        prefixes = yaml.safe_load(block)["curie_map"]
        return {str(prefix): str(address) for prefix, address in prefixes.items()}
    except (yaml.YAMLError, TypeError, KeyError, AttributeError):
        raise RowError("the curie_map above the header is not a YAML mapping") from None

"""The terminology as the rest of the product asks it. Safe to share between threads."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from vouchline_shared.clinical.terms.analytes import Analyte
from vouchline_shared.clinical.terms.codes import broader_keys
from vouchline_shared.clinical.terms.displays import asserted_part
from vouchline_shared.clinical.terms.index import Domain, Entry, Index
from vouchline_shared.clinical.terms.results import Result
from vouchline_shared.clinical.terms.scanning import Scanner
from vouchline_shared.clinical.terms.words import phrase_key

__all__ = ["Analyte", "Concept", "Domain", "Mention", "Result", "Terms"]


@dataclass(frozen=True)
class Concept:
    id: str
    name: str
    domain: Domain


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    concept: Concept


class Terms:
    def __init__(self, index: Index) -> None:
        self.version = index.version
        self._index = index
        self._scanner = Scanner(index.phrases, index.abbreviations)
        self._analytes = {key: Analyte.from_json(row) for key, row in index.analytes.items()}
        self._concepts: dict[str, Concept] = {}
        self._ancestors: dict[str, frozenset[str]] = {}

    def concept(self, concept_id: str) -> Concept | None:
        if concept_id not in self._concepts and (entry := self._entry(concept_id)):
            self._concepts[concept_id] = Concept(concept_id, entry.names[0], entry.domain)
        return self._concepts.get(concept_id)

    def named(self, name: str, domain: Domain | None = None) -> Concept | None:
        """The concept that all of `name` stands for."""
        ids = self._index.abbreviations.get(name) or self._index.phrases.get(phrase_key(name), "")
        return self._first(ids, domain and (domain,))

    def mentions(self, text: str, domains: Collection[Domain] | None = None) -> list[Mention]:
        """Longest matches, in order and not overlapping. Knows nothing of negation."""
        return [
            Mention(hit.start, hit.end, concept)
            for hit in self._scanner.hits(text)
            if (concept := self._first(hit.concept_ids, domains))
        ]

    def coded(
        self, domain: Domain, codings: Sequence[tuple[str, str]], displays: Sequence[str]
    ) -> tuple[str, ...]:
        """The most specific concepts for (system, code) pairs or, failing those, displays."""
        for system, code in codings:
            for key in broader_keys(system, code):
                if ids := self._index.codes.get(key):
                    return self._most_specific(i for i in ids.split() if self._first(i, (domain,)))
        found = [m for text in displays for m in self.mentions(asserted_part(text), (domain,))]
        return self._most_specific(mention.concept.id for mention in found)

    def is_a(self, concept_id: str, ancestor_id: str) -> bool:
        return concept_id == ancestor_id or ancestor_id in self.ancestors(concept_id)

    def ancestors(self, concept_id: str) -> frozenset[str]:
        """Everything above the concept, without the concept itself."""
        if concept_id not in self._ancestors:
            entry = self._entry(concept_id)
            if entry is None:
                return frozenset()
            above = frozenset(entry.parents).union(*map(self.ancestors, entry.parents))
            self._ancestors[concept_id] = above.difference(entry.disowned)
        return self._ancestors[concept_id]

    def names(self, concept_id: str) -> tuple[str, ...]:
        """The name, then the synonyms."""
        entry = self._entry(concept_id)
        return entry.names if entry else ()

    def analyte(self, concept_id: str) -> Analyte | None:
        return self._analytes.get(concept_id)

    def _entry(self, concept_id: str) -> Entry | None:
        packed = self._index.entries.get(concept_id)
        return Entry.unpacked(packed) if packed else None

    def _first(self, ids: str, domains: Collection[Domain] | None) -> Concept | None:
        for concept in map(self.concept, ids.split()):
            if concept and (domains is None or concept.domain in domains):
                return concept
        return None

    def _most_specific(self, ids: Iterable[str]) -> tuple[str, ...]:
        unique = dict.fromkeys(ids)
        above = frozenset[str]().union(*map(self.ancestors, unique))
        return tuple(concept_id for concept_id in unique if concept_id not in above)

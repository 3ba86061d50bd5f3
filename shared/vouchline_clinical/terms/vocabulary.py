"""The terminology as the rest of the product asks it. Safe to share between threads."""

import re
from bisect import insort
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from vouchline_clinical.terms.analytes import Analyte
from vouchline_clinical.terms.codes import broader_keys, is_history_code, system_key
from vouchline_clinical.terms.context import in_context
from vouchline_clinical.terms.dictionary import Dictionary
from vouchline_clinical.terms.displays import (
    Span,
    asserted,
    is_disclaimed,
    is_history,
    readable_part,
    unread,
)
from vouchline_clinical.terms.index import Domain, Entry, Index
from vouchline_clinical.terms.results import Result
from vouchline_clinical.terms.scanning import Scanner
from vouchline_clinical.terms.spread import sites_of_spread
from vouchline_clinical.terms.words import normal_word, phrase_key

__all__ = ["Analyte", "Concept", "Domain", "Mention", "Result", "Terms"]

_LONGEST_HIDDEN = 3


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


class _Lineage(NamedTuple):
    ancestors: frozenset[str]
    disowned: frozenset[str]


class _Coded(NamedTuple):
    ids: list[str]
    # An ICD code may stand for several diseases, of which our tables know only some.
    exact: bool


class Terms:
    def __init__(self, index: Index) -> None:
        self.version = index.version
        self._index = index
        self._scanner = Scanner(index.phrases, index.abbreviations)
        self._analytes = {key: Analyte.from_json(row) for key, row in index.analytes.items()}
        self._concepts: dict[str, Concept] = {}
        self._combinations = frozenset(index.combinations)
        self._entry_words = {kind: frozenset(w.split()) for kind, w in index.entry_words.items()}
        self.unread_words = lru_cache(maxsize=8192)(self._unread_words)
        self.dictionary = Dictionary(index.words, self.named)
        self._lineages: dict[str, _Lineage] = {}
        # A site's records use the same few thousand codes over and over.
        self._recently_coded = lru_cache(maxsize=8192)(self._coded)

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
        found = [
            Mention(hit.start, hit.end, concept)
            for hit in in_context(text, self._scanner.hits(text))
            if (concept := self._first(hit.concept_ids, domains))
        ]
        may_have_spread = "met" in (lower := text.lower()) or "intracranial" in lower
        for start, end, name in sites_of_spread(text) if may_have_spread else ():
            site = self.named(name)
            is_named = any(each.start < start < each.end for each in found)
            if site and not is_named and (domains is None or site.domain in domains):
                found = [each for each in found if each.end <= start or end <= each.start]
                insort(found, Mention(start, end, site), key=lambda each: each.start)
        return found

    def alluded(self, text: str, domains: Collection[Domain]) -> list[Mention]:
        """The mentions or, failing those, the terms that a longer phrase hides: "heparin lock"."""
        if found := self.mentions(text, domains):
            return found
        words = list(re.finditer("[A-Za-z0-9]+", text))
        for at, first in enumerate(words):
            if found and first.start() < found[-1].end:
                continue
            for last in reversed(words[at : at + _LONGEST_HIDDEN]):
                concept = self.named(text[first.start() : last.end()])
                if concept and concept.domain in domains:
                    found.append(Mention(first.start(), last.end(), concept))
                    break
        return found

    def coded(
        self, domain: Domain, codings: Sequence[tuple[str, str]], displays: Sequence[str]
    ) -> tuple[str, ...]:
        """The most specific concepts for (system, code) pairs or, failing those, displays."""
        return self._recently_coded(domain, tuple(codings), tuple(displays))

    def _coded(
        self, domain: Domain, codings: Sequence[tuple[str, str]], displays: Sequence[str]
    ) -> tuple[str, ...]:
        if domain != "measurement" and any(map(is_disclaimed, displays)):
            return ()
        if domain == "measurement" and any(system_key(system) == "loinc" for system, _ in codings):
            # Beside LOINC's full name, a short label hides what sets the test apart.
            displays = sorted(displays, key=len)[-1:]
        known = [found for coding in codings if (found := self._by_code(domain, *coding))]
        ids = [concept_id for found in known for concept_id in found.ids]
        if not any(found.exact for found in known):
            ids += self._by_display(domain, displays)
        elif domain != "measurement":
            ids += [i for i in self._by_display(domain, displays) if self.ancestors(i) & {*ids}]
        return self.most_specific(part for concept_id in ids for part in self.parts(concept_id))

    def _unread_words(self, domain: Domain, text: str, vouched: str = "") -> tuple[str, ...]:
        """In a coded entry's name, the words that may change what is meant by the terms in it."""
        mentions = self.alluded(text, (domain,))
        if not mentions:
            return ()
        if domain != "measurement":
            # What a drug is for, or what a disease is due to.
            mentions += self.mentions(text, ("condition", "medication", "procedure"))
        else:
            vouched += " ".join(
                ["", *(n for each in mentions for n in self.names(each.concept.id))]
            )
        spans = [Span(each.start, each.end, each.concept.id) for each in mentions]
        return tuple(unread(domain, text, spans, self._entry_words, vouched))

    def is_history(self, codings: Sequence[tuple[str, str]], displays: Sequence[str]) -> bool:
        """Whether the code itself puts its disease in the past: "personal history of ..."."""
        return any(is_history_code(*coding) for coding in codings) or any(map(is_history, displays))

    def most_specific(self, concept_ids: Iterable[str]) -> tuple[str, ...]:
        unique = dict.fromkeys(concept_ids)
        above = frozenset[str]().union(*map(self.ancestors, unique))
        return tuple(concept_id for concept_id in unique if concept_id not in above)

    def parts(self, concept_id: str) -> tuple[str, ...]:
        """The drugs of a combination or a regimen. Anything else is its own only part."""
        entry = self._entry(concept_id) if concept_id in self._combinations else None
        return entry.parents if entry else (concept_id,)

    def is_a(self, concept_id: str, ancestor_id: str) -> bool:
        return concept_id == ancestor_id or ancestor_id in self.ancestors(concept_id)

    def ancestors(self, concept_id: str) -> frozenset[str]:
        """Everything above the concept, without the concept itself."""
        return self._lineage(concept_id).ancestors

    def names(self, concept_id: str) -> tuple[str, ...]:
        """The name, then the synonyms."""
        entry = self._entry(concept_id)
        return entry.names if entry else ()

    def opens_a_name(self, word: str) -> bool:
        """Whether some disease, drug or test is named with this word first."""
        return normal_word(word) in self._scanner.first_words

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

    def _lineage(self, concept_id: str) -> _Lineage:
        if concept_id not in self._lineages:
            entry = self._entry(concept_id)
            if entry is None:
                return _Lineage(frozenset(), frozenset())
            above = [self._lineage(parent) for parent in entry.parents]
            disowned = frozenset(entry.disowned).union(*(line.disowned for line in above))
            ancestors = frozenset(entry.parents).union(*(line.ancestors for line in above))
            kept = (a for a in ancestors - disowned if disowned.isdisjoint(self.ancestors(a)))
            self._lineages[concept_id] = _Lineage(frozenset(kept), disowned)
        return self._lineages[concept_id]

    def _by_code(self, domain: Domain, system: str, code: str) -> _Coded | None:
        if system_key(system) == "mondo" and domain == "condition":
            concept_id = f"MONDO:{code.rpartition(':')[2]}"
            return _Coded([concept_id], exact=True) if self.concept(concept_id) else None
        keys = list(broader_keys(system, code))
        sites = [i for key in keys for i in self._index.site_codes.get(key, "").split()]
        ours = next((self._index.codes[key] for key in keys if key in self._index.codes), "")
        ids = [i for i in (*sites, *ours.split()) if self._first(i, (domain,))]
        return (
            _Coded(ids[:1] if domain == "measurement" else ids, exact=len(keys) == 1)
            if ids
            else None
        )

    def _by_display(self, domain: Domain, displays: Sequence[str]) -> list[str]:
        for display in displays:
            text = readable_part(domain, display)
            spans = [Span(m.start, m.end, m.concept.id) for m in self.mentions(text, (domain,))]
            if ids := asserted(domain, text, spans):
                analyte = self.analyte(ids[0])
                is_dipstick = analyte and analyte.kind == "quantity" and "[Presence]" in display
                return [] if is_dipstick else ids
        return []

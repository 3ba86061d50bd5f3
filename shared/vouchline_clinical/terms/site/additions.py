"""What a site's files add to the index."""

import hashlib
from dataclasses import dataclass, field
from typing import get_args

import orjson

from vouchline_clinical.terms.codes import code_key
from vouchline_clinical.terms.index import Domain, Entry, Index, own_id
from vouchline_clinical.terms.vocabulary import Concept, Terms
from vouchline_clinical.terms.words import is_abbreviation, phrase_key

DOMAINS: tuple[Domain, ...] = get_args(Domain)


class RowError(Exception):
    """The cause alone. The reader adds the file and the place."""


@dataclass
class Additions:
    """Changes `index` in place, so that later rows can build on earlier ones."""

    index: Index
    terms: Terms = field(init=False)
    _changes: set[tuple[str, ...]] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.terms = Terms(self.index)

    def find(self, reference: str, domain: Domain | None = None) -> Concept | None:
        """By id, or else by name."""
        concept = self.terms.concept(reference) or self.terms.named(reference, domain)
        return concept if concept and domain in (None, concept.domain) else None

    def add_concept(self, name: str, parent: Concept) -> Concept:
        if parent.domain == "measurement":
            raise RowError("a site can't add a measurement, only codes and names for a known one")
        concept_id = own_id(parent.domain, name)
        if concept_id in self.index.entries or not phrase_key(name):
            raise RowError(f"{name!r} can't name a new concept; choose another name")
        self.index.entries[concept_id] = Entry(parent.domain, (name,), (parent.id,)).packed()
        self._changes.add(("concept", concept_id, parent.id))
        concept = Concept(concept_id, name, parent.domain)
        self.add_synonym(concept, name)
        return concept

    def add_synonym(self, concept: Concept, synonym: str) -> None:
        exact = is_abbreviation(synonym)
        names = self.index.abbreviations if exact else self.index.phrases
        key = synonym if exact else phrase_key(synonym)
        if not any(letter.isalpha() for letter in key):
            raise RowError(f"the synonym {synonym!r} has no word in it")
        names[key] = " ".join(dict.fromkeys((concept.id, *names.get(key, "").split())))
        entry = Entry.unpacked(self.index.entries[concept.id])
        if synonym not in entry.names:
            self.index.entries[concept.id] = entry._replace(names=(*entry.names, synonym)).packed()
        self._changes.add(("synonym", key, names[key]))

    def add_code(self, concept: Concept, system: str, code: str) -> None:
        key = code_key(system, code)
        others = [i for i in self.index.site_codes.get(key, "").split() if i != concept.id]
        if concept.domain == "measurement" and (rivals := set(others) & set(self.index.analytes)):
            raise RowError(f"the code {code!r} already stands for {rivals.pop()}")
        self.index.site_codes[key] = " ".join(sorted((*others, concept.id)))
        self._changes.add(("code", key, concept.id))

    def set_look_back(self, concept: Concept, days: float | None) -> None:
        if concept.domain != "measurement":
            raise RowError(f"only a measurement has a look-back, and {concept.name} is none")
        self.index.analytes[concept.id]["look_back_days"] = days
        self._changes = {c for c in self._changes if c[:2] != ("look-back", concept.id)}
        self._changes.add(("look-back", concept.id, str(days)))

    def version(self) -> str:
        """Follows what was added, not the files' names, order of rows or layout."""
        if not self._changes:
            return self.index.version
        digest = hashlib.sha256(orjson.dumps(sorted(self._changes))).hexdigest()
        return f"{self.index.version}+{digest[:8]}"

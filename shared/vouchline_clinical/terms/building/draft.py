"""Collects concepts from every source, and settles which one a shared name stands for."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum

from vouchline_clinical.terms.building.variants import other_specimens, variants
from vouchline_clinical.terms.index import Domain, Entry, Index, own_id
from vouchline_clinical.terms.words import is_abbreviation, phrase_key

# "Potassium" alone is the lab before it is the drug.
_PREFERENCE: tuple[Domain, ...] = ("measurement", "condition", "medication", "procedure")


class Trust(IntEnum):
    """A name goes to the concept that claims it with the lowest value."""

    OURS = 0
    OUR_VARIANT = 1
    LABEL = 2
    SYNONYM = 3
    VARIANT = 4


@dataclass
class Node:
    domain: Domain
    names: list[str]
    parents: list[str] = field(default_factory=list)
    disowned: list[str] = field(default_factory=list)


class Draft:
    def __init__(self) -> None:
        self.index = Index()
        self.nodes: dict[str, Node] = {}
        self._claims: dict[tuple[str, Domain], tuple[Trust, list[str]]] = {}
        self._abbreviations: dict[str, list[str]] = defaultdict(list)

    def add(self, domain: Domain, name: str, trust: Trust, concept_id: str | None = None) -> str:
        concept_id = concept_id or own_id(domain, name)
        self.nodes.setdefault(concept_id, Node(domain, [name]))
        self.name(concept_id, name, trust)
        return concept_id

    def name(self, concept_id: str, name: str, trust: Trust) -> None:
        node = self.nodes[concept_id]
        exact, name = name.startswith("=") or is_abbreviation(name), name.removeprefix("=")
        if name not in node.names:
            node.names.append(name)
        if exact:
            if concept_id not in self._abbreviations[name]:
                self._abbreviations[name].append(concept_id)
            return
        key = phrase_key(name)
        self._claim(key, node.domain, concept_id, trust)
        for variant in variants(key, node.domain):
            lesser = Trust.OUR_VARIANT if trust is Trust.OURS else Trust.VARIANT
            self._claim(variant, node.domain, concept_id, lesser)

    def find(self, domain: Domain, name: str, trust: Trust = Trust.VARIANT) -> str | None:
        if is_abbreviation(name):
            return next(
                (i for i in self._abbreviations.get(name, ()) if self.nodes[i].domain == domain),
                None,
            )
        claim = self._claims.get((phrase_key(name), domain))
        return self._winner(claim[1]) if claim and claim[0] <= trust else None

    def ancestors(self, concept_id: str) -> set[str]:
        found: set[str] = set()
        waiting = list(self.nodes[concept_id].parents)
        while waiting:
            if (parent := waiting.pop()) not in found:
                found.add(parent)
                waiting += self.nodes[parent].parents
        return found

    def finish(self, ignored: Iterable[str], hiding: Iterable[str]) -> Index:
        meanings: dict[str, list[str]] = defaultdict(list)
        for (key, _), (_, ids) in sorted(self._claims.items(), key=_precedence):
            if winner := self._winner(ids):
                meanings[key].append(winner)
        for name in ignored:
            meanings.pop(phrase_key(name), None)
        meanings.update({phrase_key(name): [] for name in hiding})
        for key, ids in list(meanings.items()):
            if ids and self.nodes[ids[0]].domain == "measurement":
                for other in other_specimens(key):
                    meanings.setdefault(other, [])
        self.index.phrases = {key: " ".join(ids) for key, ids in sorted(meanings.items()) if key}
        for name, ids in self._abbreviations.items():
            self.index.abbreviations[name] = " ".join(ids)
            if len(name) > 2 and name.isupper():
                self.index.abbreviations.setdefault(f"{name}s", " ".join(ids))
        self.index.entries = {
            key: Entry(n.domain, tuple(n.names), tuple(n.parents), tuple(n.disowned)).packed()
            for key, n in self.nodes.items()
        }
        return self.index

    def _claim(self, key: str, domain: Domain, concept_id: str, trust: Trust) -> None:
        held = self._claims.get((key, domain))
        if held is None or trust < held[0]:
            self._claims[key, domain] = trust, [concept_id]
        elif trust == held[0] and concept_id not in held[1]:
            held[1].append(concept_id)

    def _winner(self, rivals: list[str]) -> str | None:
        """The broadest when they lie on one line of descent; else the name is too vague to use."""
        if len(rivals) == 1:
            return rivals[0]
        for rival in rivals:
            if all(other == rival or rival in self.ancestors(other) for other in rivals):
                return rival
        return None


def _precedence(claim: tuple[tuple[str, Domain], tuple[Trust, list[str]]]) -> int:
    (_, domain), (trust, _) = claim
    return trust * len(_PREFERENCE) + _PREFERENCE.index(domain)

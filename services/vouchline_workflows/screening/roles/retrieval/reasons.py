"""Why a trial was retrieved, in plain words."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from vouchline_clinical.facts import Problem
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_workflows.screening.roles.retrieval.documents import Card
from vouchline_workflows.screening.roles.retrieval.embedder import Vector
from vouchline_workflows.screening.roles.retrieval.presentations import Lead
from vouchline_workflows.screening.roles.retrieval.text_store import words

__all__ = ["Reasons"]

_MOST_REASONS = 3
# Below this cosine, texts are seldom about the same thing.
_CLOSE = 0.35
# How well each kind of match explains a hit. These order the reasons, not the trials.
_STUDIED, _MENTIONED, _ALIKE = 1.0, 0.5, 0.3
_RELATED = 0.5
_ONLY_A_LEAD = " (suggested by the symptoms, not diagnosed)"


class _Reason(NamedTuple):
    strength: float
    # What in the trial it rests on, so that nothing is given as a reason twice.
    ground: str
    text: str


class Reasons:
    def __init__(self, problems: list[Problem], terms: Terms) -> None:
        self._problems = problems
        self._terms = terms
        self._ancestors = cache(terms.ancestors)
        self._stems = {problem.name: set(words(problem.name)) for problem in problems}

    def of(self, card: Card, *, shares_words: bool, likeness: Vector | None) -> tuple[str, ...]:
        """`likeness` holds the trial's cosine to each problem, if it is embedded."""
        texts: dict[str, str] = {}
        for reason in sorted(self._matches(card, likeness), key=lambda each: -each.strength):
            texts.setdefault(reason.ground, reason.text)
        if texts:
            return tuple(texts.values())[:_MOST_REASONS]
        if shares_words:
            return ("Only a loose match: it shares a word with the patient's problems",)
        lack = (
            "Matches none of the patient's problems"
            if self._problems
            else "The record names no problem to search for"
        )
        offer = "it accepts healthy volunteers" if card.limits.healthy else "age and sex allow it"
        return (f"{lack}; listed because {offer}",)

    def _matches(self, card: Card, likeness: Vector | None) -> Iterator[_Reason]:
        """The best reason for each problem that has one."""
        parts = (
            (_STUDIED, "Studies", card.topic_concepts, set(words(card.topic))),
            (_MENTIONED, "Mentions", card.other_concepts, set(words(card.passage))),
        )
        for place, problem in enumerate(self._problems):
            found = [
                _Reason(worth * named.strength, named.ground, f"{verb} {named.text}")
                for worth, verb, concepts, stems in parts
                if (named := self._named(problem, concepts, stems))
            ]
            if likeness is not None and likeness[place] >= _CLOSE:
                found.append(_Reason(_ALIKE, "meaning", f"Close in meaning to {problem.name}"))
            if found:
                best = max(found, key=lambda each: each.strength)
                caveat = _ONLY_A_LEAD if isinstance(problem, Lead) else ""
                yield _Reason(best.strength * problem.weight, best.ground, best.text + caveat)

    def _named(self, problem: Problem, concepts: list[str], stems: set[str]) -> _Reason | None:
        own = problem.concept
        if own is None:
            wanted = self._stems[problem.name]
            return _Reason(1, problem.name, problem.name) if wanted and wanted <= stems else None
        if own in concepts:
            return _Reason(1, own, self._name(own))
        for concept in concepts:
            if own in self._ancestors(concept):
                text = f"{self._name(concept)}, a kind of {self._name(own)}"
                return _Reason(_RELATED, concept, text)
        if broader := [concept for concept in concepts if concept in self._ancestors(own)]:
            nearest = max(broader, key=lambda concept: len(self._ancestors(concept)))
            text = f"{self._name(nearest)}, which includes {self._name(own)}"
            return _Reason(_RELATED, nearest, text)
        return None

    def _name(self, concept_id: str) -> str:
        concept = self._terms.concept(concept_id)
        return concept.name if concept else concept_id

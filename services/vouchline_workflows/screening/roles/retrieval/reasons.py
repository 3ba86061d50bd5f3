"""Why a trial was retrieved, in plain words."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from vouchline_clinical.facts import Problem
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_workflows.screening.roles.retrieval.documents import Card
from vouchline_workflows.screening.roles.retrieval.embedder import Vector
from vouchline_workflows.screening.roles.retrieval.presentations import Lead
from vouchline_workflows.screening.roles.retrieval.query import Sought, telling_words
from vouchline_workflows.screening.roles.retrieval.text_store import words

__all__ = ["Reasons", "excuse"]

_MOST_REASONS = 3
# Below this cosine, texts are seldom about the same thing.
_CLOSE = 0.35
# Any two clinical paragraphs are somewhat alike.
_CLOSE_TO_A_COMPLAINT = 0.4
_TECHNICAL_LETTERS = 9
# How well each kind of match explains a hit. These order the reasons, not the trials.
_STUDIED, _MENTIONED, _ALIKE = 1.0, 0.5, 0.3
_RELATED = 0.5
_ONLY_A_LEAD = " (suggested by the symptoms, not diagnosed)"


class _Reason(NamedTuple):
    strength: float
    # What in the trial it rests on, so that nothing is given as a reason twice.
    ground: str
    text: str


def excuse(card: Card, shares_words: bool) -> str:
    """For a trial that only fills the list."""
    if shares_words:
        return "Only a loose match: it shares a word with the patient's problems"
    offer = "it accepts healthy volunteers" if card.limits.healthy else "age and sex allow it"
    return f"Matches none of the patient's problems; listed because {offer}"


class Reasons:
    def __init__(self, sought: Sought, terms: Terms) -> None:
        self._problems = sought.problems
        self._terms = terms
        self._ancestors = cache(terms.ancestors)
        self._stems = {problem.name: set(words(problem.name)) for problem in sought.problems}
        told = telling_words(sought.complaint)
        # The problems' own words have given their reasons already.
        named = set[str]().union(*self._stems.values())
        self._told, self._unnamed = set(told), set(told) - named
        self._told_pairs = set(pairwise(told))
        self._technical_pairs = {
            pair for pair in self._told_pairs if max(map(len, pair)) >= _TECHNICAL_LETTERS
        }

    def of(self, card: Card, likeness: Vector | None) -> tuple[str, ...]:
        """None if it doesn't match. `likeness` is its row of cosines, as `fused` takes them."""
        texts: dict[str, str] = {}
        found = self._matches(card, None if likeness is None else likeness[2:])
        for reason in sorted(found, key=lambda each: -each.strength):
            texts.setdefault(reason.ground, reason.text)
        reasons = list(texts.values())
        if subject := next(filter(self._is_told, card.topic.split("; ")[::-1]), None):
            reasons.append(f"Shares words with the record: {subject}")
        elif self._told and likeness is not None and likeness[0] >= _CLOSE_TO_A_COMPLAINT:
            reasons += [] if reasons else ["Close in meaning to what the record describes"]
        if not reasons and not self._technical_pairs.isdisjoint(
            pairwise(telling_words(card.passage))
        ):
            reasons.append("Its description shares a technical phrase with the record")
        return tuple(reasons[:_MOST_REASONS])

    def _is_told(self, subject: str) -> bool:
        """Whether the complaint has all of it, two words of it in a row, or a long one."""
        own = telling_words(subject)
        shared = [word for word in own if word in self._told]
        runs = [
            *(pair for pair in pairwise(own) if pair in self._told_pairs),
            *([word] for word in shared if len(word) >= _TECHNICAL_LETTERS),
            own if shared == own else [],
        ]
        return any(not self._unnamed.isdisjoint(run) for run in runs)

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

"""Why a trial was retrieved, in plain words."""

from collections.abc import Iterator

from vouchline_contracts.facts import Problem
from vouchline_services.retrieval.documents import Card
from vouchline_services.retrieval.embedder import Vector
from vouchline_services.retrieval.text_store import words
from vouchline_shared.clinical.terms.vocabulary import Terms

__all__ = ["Reasons"]

_MOST_REASONS = 3
# Below this cosine, texts are seldom about the same thing.
_CLOSE = 0.35


class Reasons:
    def __init__(self, problems: list[Problem], terms: Terms) -> None:
        self._problems = problems
        self._terms = terms
        self._stems = {problem.name: set(words(problem.name)) for problem in problems}

    def of(self, card: Card, *, shares_words: bool, likeness: Vector | None) -> tuple[str, ...]:
        """`likeness` holds the trial's cosine to each problem, if it is embedded."""
        if named := tuple(dict.fromkeys(self._named(card))):
            return named[:_MOST_REASONS]
        if likeness is not None and likeness.max() >= _CLOSE:
            return (f"Close in meaning to {self._problems[int(likeness.argmax())].name}",)
        if shares_words:
            return ("Only a loose match: its text has words related to the patient's problems",)
        lack = (
            "Matches none of the patient's problems"
            if self._problems
            else "The record names no problem to search for"
        )
        offer = "it accepts healthy volunteers" if card.limits.healthy else "age and sex allow it"
        return (f"{lack}; listed because {offer}",)

    def _named(self, card: Card) -> Iterator[str]:
        """What the trial is about comes before what it merely mentions."""
        unexplained = self._problems
        for verb, concepts, text in (
            ("Studies", card.topic_concepts, card.topic),
            ("Mentions", card.other_concepts, card.passage),
        ):
            stems = set(words(text))
            found = [(each, self._relation(each, concepts, stems)) for each in unexplained]
            yield from (f"{verb} {relation}" for _, relation in found if relation)
            unexplained = [problem for problem, relation in found if not relation]

    def _relation(self, problem: Problem, concepts: list[str], stems: set[str]) -> str | None:
        if problem.concept is None:
            wanted = self._stems[problem.name]
            return problem.name if wanted and wanted <= stems else None
        if problem.concept in concepts:
            return self._name(problem.concept)
        ancestors = self._terms.ancestors
        for concept in concepts:
            if problem.concept in ancestors(concept):
                return f"{self._name(concept)}, a kind of {self._name(problem.concept)}"
        if broader := sorted(ancestors(problem.concept).intersection(concepts)):
            nearest = max(broader, key=lambda concept: len(ancestors(concept)))
            return f"{self._name(nearest)}, which includes {problem.name}"
        return None

    def _name(self, concept_id: str) -> str:
        concept = self._terms.concept(concept_id)
        return concept.name if concept else concept_id

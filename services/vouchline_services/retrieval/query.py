"""What is looked for, given a patient's problems."""

from dataclasses import dataclass

from tantivy import Occur, Query

from vouchline_contracts.facts import PatientProfile, Problem
from vouchline_services.retrieval.text_store import SCHEMA, words
from vouchline_shared.clinical.terms.vocabulary import Terms

__all__ = ["Sought", "lexical_query", "sought_for"]

_FIELD_WEIGHTS = {"topic": 1.0, "summary": 1.0, "inclusion": 1.0}


@dataclass(frozen=True)
class Sought:
    name: str
    weight: float
    query: Query


def sought_for(profile: PatientProfile, terms: Terms) -> list[Sought]:
    return [Sought(each.name, each.weight, _query(each, terms)) for each in profile.problems]


def lexical_query(sought: list[Sought]) -> Query:
    return _any([Query.boost_query(each.query, each.weight) for each in sought])


def _query(problem: Problem, terms: Terms) -> Query:
    clauses = [
        Query.boost_query(Query.term_query(SCHEMA, field, word, "freq"), weight)
        for field, weight in _FIELD_WEIGHTS.items()
        for word in words(problem.name)
    ]
    if problem.concept:
        for concept in sorted({problem.concept, *terms.ancestors(problem.concept)}):
            clauses.append(Query.term_query(SCHEMA, "concepts", concept, "basic"))
    return _any(clauses)


def _any(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])

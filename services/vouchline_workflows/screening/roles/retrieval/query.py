"""What is looked for, given a patient's problems and complaint."""

import math
from collections import Counter
from dataclasses import dataclass

from tantivy import Occur, Query

from vouchline_clinical.facts import PatientProfile, Problem
from vouchline_clinical.stems import stems_in
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_workflows.screening.roles.retrieval.presentations import Presentations
from vouchline_workflows.screening.roles.retrieval.text_store import TextStore, term_query, words

__all__ = [
    "Sought",
    "complaint_query",
    "lexical_query",
    "sought_for",
    "telling_words",
    "whole_picture",
]

_MOST_PROBLEMS = 40
# What a broader or narrower concept is worth beside the patient's own.
_RELATED = 0.5
# A sentence can't weigh its words, so the whole picture omits what weighs under this share of
# the main problem. A long record has a tail of old sprains and colds.
_MINOR = 0.2


@dataclass(frozen=True)
class Sought:
    # With the diseases that they may point to, the weightiest first.
    problems: list[Problem]
    complaint: str
    # How far the complaint stands for the whole record.
    share: float


def sought_for(profile: PatientProfile, presentations: Presentations) -> Sought:
    usable = [each for each in profile.problems if each.name.strip() and 0 < each.weight < math.inf]
    usable += presentations.leads(profile.model_copy(update={"problems": tuple(usable)}))
    problems = sorted(usable, key=lambda problem: -problem.weight)[:_MOST_PROBLEMS]
    if not telling_words(profile.complaint):
        return Sought(problems, "", 0)
    return Sought(problems, profile.complaint, profile.complaint_share if problems else 1)


def whole_picture(problems: list[Problem]) -> str:
    main = [each.name for each in problems if each.weight >= _MINOR * problems[0].weight]
    return f"Patients with {', '.join(main)}"


def telling_words(text: str) -> list[str]:
    """As the index sees them, without those that any note or trial may hold."""
    # A short word tells only as an abbreviation, such as IGF-1.
    return words(" ".join(word for word in text.split() if stems_in(word) or not word.islower()))


def complaint_query(complaint: str, store: TextStore) -> Query:
    """The trials weigh a word by its count and its rarity, and so does the complaint."""
    clauses = (
        Query.boost_query(term_query("text", word), math.sqrt(count) * store.rarity("text", word))
        for word, count in Counter(telling_words(complaint)).items()
    )
    return Query.boolean_query([(Occur.Should, clause) for clause in clauses])


def lexical_query(problems: list[Problem], terms: Terms, store: TextStore) -> Query:
    clauses = []
    for problem in problems:
        stems = list(dict.fromkeys(words(problem.name)))
        for stem in stems:
            # A long name shouldn't outweigh a short one just by having more words.
            weight = problem.weight / math.sqrt(len(stems))
            clauses.append(Query.boost_query(term_query("text", stem), weight))
        if problem.concept:
            related = _concept_query(problem.concept, terms, store)
            clauses.append(Query.boost_query(related, problem.weight))
    return Query.boolean_query([(Occur.Should, clause) for clause in clauses])


def _concept_query(concept: str, terms: Terms, store: TextStore) -> Query:
    """The best of: the concept under any of its names, a narrower one, a broader one."""
    choices = [
        term_query("concepts", concept),
        Query.boost_query(term_query("families", concept), _RELATED),
    ]
    for broader in sorted(terms.ancestors(concept)):
        # Few trials write "nervous system disorder", yet many are about one. So a broader
        # concept counts by how rare its whole family is, and not by how rare its name is.
        rarity = store.rarity("families", broader) / store.rarity("concepts", broader)
        choices.append(Query.boost_query(term_query("concepts", broader), _RELATED * rarity))
    return Query.disjunction_max_query(choices)

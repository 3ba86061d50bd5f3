"""Diseases that a patient's unexplained symptoms may point to, since trials recruit by disease.

They only widen the search. No verdict rests on them.
"""

import math
from collections import Counter
from dataclasses import dataclass
from importlib import resources

from vouchline_clinical.facts import PatientProfile, Problem
from vouchline_clinical.terms.vocabulary import Concept, Terms

__all__ = ["Lead", "Presentations", "table_rows"]

_MOST_LEADS = 3
_FEWEST_FEATURES = 2
_GROWN_YEARS = 13
# Beside the main problem. Any long record has two features of something.
_LEAST_WEIGHT = 1 / 3
# So common in the chronically ill that they back a lead up, but suggest none by themselves.
_BACKGROUND = (
    "alcohol use; anemia; hyperglycemia; hyperkalemia; hypertension; hyponatremia; hypotension"
    "; infertility; leukocytosis; obesity; pregnancy; proteinuria; renal impairment; smoking"
    "; thrombocytopenia"
)


class Lead(Problem):
    """A disease that the record doesn't name."""


@dataclass(frozen=True)
class _Presentation:
    disease: Concept
    affects: frozenset[str]
    features: frozenset[str]


def table_rows() -> list[tuple[str, list[str], list[str]]]:
    """Each disease, whom it affects, and its features."""
    table = resources.files("vouchline_workflows.screening.roles.retrieval") / "presentations.tsv"
    lines = table.read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return [(disease, affects.split(), features.split("; ")) for disease, affects, features in rows]


class Presentations:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._all = [
            _Presentation(disease, frozenset(affects), self._concepts(features))
            for name, affects, features in table_rows()
            if (disease := terms.named(name, "condition"))
        ]
        self._background = self._concepts(_BACKGROUND.split("; "))
        shared_by = Counter(feature for each in self._all for feature in each.features)
        # A feature of few diseases says more.
        self._rarity = {name: math.log1p(len(self._all) / n) for name, n in shared_by.items()}

    def leads(self, profile: PatientProfile) -> list[Lead]:
        """The likeliest few, each weighing no more than the symptoms behind it."""
        has: dict[str, float] = {}
        for problem in profile.problems:
            if concept := problem.concept:
                for kind in (concept, *self._terms.ancestors(concept)):
                    has[kind] = max(has.get(kind, 0), problem.weight)
        known = [each for each in self._all if each.disease.id in has]
        unexplained = {
            feature: weight
            for feature, weight in has.items()
            if feature in self._rarity
            and not any(
                feature in each.features and has[each.disease.id] >= weight for each in known
            )
        }
        least = _LEAST_WEIGHT * max((each.weight for each in profile.problems), default=1)
        found = [
            Lead(name=each.disease.name, concept=each.disease.id, weight=weight)
            for each in self._all
            if each not in known and _may_affect(each, profile)
            if (weight := self._weight(each, unexplained)) >= least
        ]
        return sorted(found, key=lambda lead: -lead.weight)[:_MOST_LEADS]

    def _weight(self, presentation: _Presentation, symptoms: dict[str, float]) -> float:
        """The cosine of the two sets of features, times the weightiest that they share."""
        shared = sorted(presentation.features & symptoms.keys())
        if len(self._terms.most_specific(shared)) < _FEWEST_FEATURES:
            return 0
        if self._background.issuperset(shared):
            return 0
        rarity = self._rarity
        overlap = sum(symptoms[each] * rarity[each] ** 2 for each in shared)
        own = math.hypot(*(rarity[each] for each in sorted(presentation.features)))
        patients = math.hypot(*(symptoms[each] * rarity[each] for each in sorted(symptoms)))
        return overlap / own / patients * max(symptoms[each] for each in shared)

    def _concepts(self, names: list[str]) -> frozenset[str]:
        found = (self._terms.named(name, "condition") for name in names)
        return frozenset(concept.id for concept in found if concept)


def _may_affect(presentation: _Presentation, profile: PatientProfile) -> bool:
    age = profile.age_years.low if profile.age_years else None
    group = None if age is None else "adult" if age >= _GROWN_YEARS else "child"
    wanted_groups = presentation.affects & {"adult", "child"}
    wanted_sexes = presentation.affects & {"female", "male"}
    return (group is None or wanted_groups <= {group}) and (
        profile.sex is None or wanted_sexes <= {profile.sex}
    )

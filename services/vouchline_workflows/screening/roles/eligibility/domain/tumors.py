"""Tests on a tumour's markers and extent, as `TumorTest` defines them."""

from collections.abc import Sequence

from vouchline_clinical.facts import PatientFacts, TumorFact
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_clinical.tumors.cancers import is_distant_at_four, primary
from vouchline_clinical.tumors.knowledge import Knowledge
from vouchline_clinical.tumors.meaning import concerns
from vouchline_clinical.tumors.words import EXTENTS
from vouchline_contracts.views.rules import TumorTest
from vouchline_contracts.views.traits import STEPPED, Trait, Traits
from vouchline_contracts.views.values import Evidence
from vouchline_workflows.screening.roles.eligibility.domain.leads import Leads
from vouchline_workflows.screening.roles.eligibility.domain.logic import (
    Answer,
    all_of,
    any_of,
    unknown,
)

_OF_EXTENT = {*EXTENTS, *STEPPED}


class Tumors:
    def __init__(self, facts: PatientFacts, leads: Leads, terms: Terms) -> None:
        self._facts, self._leads, self._terms = facts, leads, terms
        self._tumors: dict[str | None, _Tumor] = {}

    def answer(self, test: TumorTest) -> Answer:
        named = primary(test.of.concept, self._terms) if test.of else None
        if named not in self._tumors:
            self._tumors[named] = self._tumor(named)
        return self._answer(self._tumors[named], test.traits)

    def _tumor(self, named: str | None) -> "_Tumor":
        is_a, as_of = self._terms.is_a, self._facts.as_of
        facts = [
            fact
            for fact in self._facts.traits
            if not (named and fact.tumor) or is_a(fact.tumor, named) or is_a(named, fact.tumor)
        ]
        # With two cancers, a criterion must say which it means.
        proofs = [
            fact
            for fact in facts
            if fact.is_proof and (named or fact.is_alone or fact.trait.origin == "germline")
            if not (fact.expires and fact.expires < as_of)
        ]
        tumor = named or next((fact.tumor for fact in facts if fact.tumor), None)
        doubts = [fact for fact in facts if not any(fact is proof for proof in proofs)]
        return _Tumor(proofs, doubts, is_distant_at_four(tumor, self._terms))

    def _answer(self, tumor: "_Tumor", wanted: Trait | Traits) -> Answer:
        if isinstance(wanted, Traits):
            join = all_of if wanted.needs == "all" else any_of
            return join([self._answer(tumor, part) for part in wanted.parts])
        if answer := tumor.answer(wanted):
            return answer
        name = "metastasis" if wanted.marker in _OF_EXTENT else wanted.marker.split()[0]
        concept = self._terms.named(name.removesuffix("-low").removesuffix("-H/dMMR"))
        unread = [lead.evidence for lead in self._leads.naming(concept.id)] if concept else []
        unread += self._leads.like(wanted.marker)
        if wanted.marker in _OF_EXTENT:
            unread += [lead.evidence for lead in self._leads.naming("cancer_stage")]
        return unknown("no_record", (), [*tumor.about(wanted), *unread])


class _Tumor:
    def __init__(
        self, proofs: Sequence[TumorFact], doubts: Sequence[TumorFact], is_four: bool
    ) -> None:
        self._proofs, self._every = proofs, [*proofs, *doubts]
        stated = [(fact.trait, fact.of_others) for fact in self._every]
        self._proven = Knowledge(stated[: len(proofs)], is_four)
        self._said = Knowledge(stated, is_four) if doubts else self._proven

    def answer(self, wanted: Trait) -> Answer | None:
        sides = {
            holds: [
                [self._proofs[at] for at in sorted(each)]
                for each in self._proven.grounds(wanted, holds)
            ]
            for holds in (True, False)
        }
        for holds, grounds in sides.items():
            against = [
                [self._every[at] for at in each] for each in self._said.grounds(wanted, not holds)
            ]
            for facts in grounds:
                if all(_outweigh(facts, other, wanted, holds) for other in against):
                    return Answer("met" if holds else "not_met", tuple(f.evidence for f in facts))
        cited = [
            fact.evidence for grounds in sides.values() for facts in grounds[:2] for fact in facts
        ]
        return unknown("ambiguous", cited, self.about(wanted)) if cited else None

    def about(self, wanted: Trait) -> list[Evidence]:
        def sort(marker: str) -> str:
            return "extent" if marker in _OF_EXTENT else marker.split()[0].removesuffix("-low")

        return [
            f.evidence for f in self._every if concerns(sort(f.trait.marker), sort(wanted.marker))
        ]


def _outweigh(
    facts: Sequence[TumorFact], others: Sequence[TumorFact], wanted: Trait, holds: bool
) -> bool:
    """Whether the statements stand, in spite of others that say the opposite."""
    is_found = holds == wanted.present
    if wanted.marker in _OF_EXTENT:
        # An early stage that has been overtaken is no longer proof.
        return any(not other.is_proof and other.expires for other in others)
    if wanted.change and not is_found:
        return False  # A variant that was once found is not undone by a later test.
    if is_found and any(other.specimen == "plasma" for other in others):
        return True
    dated = [fact.when.earliest for fact in facts if fact.when]
    return len(dated) == len(facts) and any(o.when and o.when.latest < min(dated) for o in others)

"""Links "the study drug" to the trial's interventions."""

import re
from collections.abc import Sequence

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.rules import (
    AllergyTest,
    Criterion,
    MedicationTest,
    Rule,
    Term,
    Unknown,
    how_understood,
)
from vouchline_workflows.screening.accounting.study_drugs import bar_in
from vouchline_workflows.screening.roles.catalog.domain.algebra import all_of, any_of, negation

_INERT = re.compile(r"placebo|sham|vehicle|saline", re.IGNORECASE)
# What may stand beside a drug's name without making it another product.
_DOSE_OR_FORM = re.compile(
    r"[\d.]+ ?(?:mg|mcg|g|ml|%)\b|\b(?:drug|oral|tablets?|capsules?|injection)\b|\W", re.IGNORECASE
)
_EXCIPIENTS = "common allergenic excipient"
_WHICH = Unknown(text="the trial has other treatments too, so this may not be the one meant")


def with_study_drugs(criterion: Criterion, interventions: Sequence[str], terms: Terms) -> Criterion:
    bar = bar_in(criterion.text, criterion.kind, terms)
    if bar is None:
        return criterion
    if bar.study_drug and not interventions:
        return criterion
    drugs, is_all = _drugs(interventions, terms) if bar.study_drug else ((), True)
    test = AllergyTest if bar.is_of_allergy else MedicationTest
    tests: list[Rule] = [
        test(concept=each.concept.id, name=each.concept.name, spans=((each.start, each.end),))
        for each in bar.named
    ]
    for drug in drugs:
        own = test(concept=drug.concept, name=drug.name, spans=((0, len(criterion.text)),))
        own = own if bar.is_of_allergy else own.model_copy(update={"timing": "ever"})
        tests.append(own if len(drugs) == 1 and is_all else all_of([own, _WHICH]))
    if bar.grade and tests:
        tests = [all_of([any_of(tests), Unknown(text=bar.grade)])]
    if bar.says_more or not is_all or not tests:
        tests.append(_left_to_a_visit(criterion.text, bar.is_of_allergy, bool(tests), terms))
    rule = any_of(tests) if criterion.kind == "exclusion" else negation(any_of(tests))
    changed = {"rule": rule, "understood": how_understood(rule), "study_drugs": drugs}
    return criterion.model_copy(update=changed)


def _drugs(interventions: Sequence[str], terms: Terms) -> tuple[tuple[Term, ...], bool]:
    """Those that the terminology knows, and whether the interventions hold nothing else."""
    drugs: dict[Term, None] = {}
    is_all = True
    for name in interventions:
        if _INERT.search(name):
            continue
        named = [each for each in terms.mentions(name) if each.concept.domain == "medication"]
        drugs |= {Term(concept=each.concept.id, name=each.concept.name): None for each in named}
        rest = name[: named[0].start] + name[named[0].end :] if named else name
        is_all &= bool(named) and not _DOSE_OR_FORM.sub("", rest)
    return tuple(drugs), is_all


def _left_to_a_visit(text: str, is_of_allergy: bool, has_tests: bool, terms: Terms) -> Unknown:
    """An allergy to a usual excipient is a lead, so that it keeps this from being presumed."""
    excipient = terms.named(_EXCIPIENTS, "medication") if is_of_allergy else None
    return Unknown(
        text="the product's other ingredients, or drugs like it" if has_tests else text,
        reason="needs_visit",
        mentions=(Term(concept=excipient.id, name=excipient.name),) if excipient else (),
        spans=((0, len(text)),),
    )

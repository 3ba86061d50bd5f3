"""Whether a citation shows a condition, drug, procedure or allergy, or its absence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.refutations import lesser_grades
from vouchline_contracts.views.rules import (
    RECENT_DAYS,
    AllergyTest,
    ConditionTest,
    FindingTest,
    MedicationTest,
    ProcedureTest,
)
from vouchline_workflows.screening.roles.verifier.domain import amounts
from vouchline_workflows.screening.roles.verifier.domain.claims import Claim, claims_in
from vouchline_workflows.screening.roles.verifier.domain.dates import ago
from vouchline_workflows.screening.roles.verifier.domain.objections import Objection, least
from vouchline_workflows.screening.roles.verifier.domain.snapshot import Citation, Snapshot

_ENDED = re.compile(r"(?i)\b(?:last|final|stopped|discontinued|d/?c'?e?d|no longer|off)\b")
_NO_KNOWN_ALLERGY = re.compile(
    r"\bnk\w?a\b|\b(?:no|not|denies|without|none|nil)\b.*allerg|allerg.*\b(?:none|nil|denies)\b"
    r"|^(?:716186003|160244002|409137002)$",
    re.IGNORECASE | re.DOTALL,
)

# An entry can show these by its other fields.
_OF_AN_ENTRY = ("hospitalized", "exacerbation")


@dataclass(frozen=True)
class FindingCheck:
    test: FindingTest
    snapshot: Snapshot
    terms: Terms

    def objection(self, holds: bool, citation: Citation, cited: int = 1) -> Objection | None:
        if self.test.amount or "steady" in self.test.qualifiers:
            return self._to_an_amount(holds, citation, cited)
        if isinstance(self.test, AllergyTest) and self._denies_all_allergies(citation):
            return Objection.NEGATION if holds else self._objection_to_age(citation)
        concept = self.terms.concept(self.test.concept)
        claims = claims_in(citation, concept.domain if concept else None, self.snapshot, self.terms)
        check = self._to_support if holds else self._to_denial
        return least(next(check(claim, citation), None) for claim in claims)

    def _to_an_amount(self, holds: bool, citation: Citation, cited: int) -> Objection | None:
        test, amount = self.test, self.test.amount
        kinds = tuple(word for word in test.qualifiers if word != "steady")
        bare: dict[str, object] = {"amount": None, "qualifiers": kinds}
        is_none = holds == bool(amount and amounts.allows(amount, 0))
        if is_none and not replace(self, test=test.model_copy(update=bare)).objection(
            False, citation
        ):
            return None
        if not (amount or holds):
            bare["for_at_least"] = None
        anything = self.terms.named("anticancer therapy", "medication")
        if amount and amount.of == "lines" and anything and holds != (amount.range.high is None):
            # A total of all lines caps those of any one kind.
            bare |= {"concept": anything.id, "qualifiers": ()}
        if objection := replace(self, test=test.model_copy(update=bare)).objection(True, citation):
            return objection
        if amount:
            is_shown = amounts.may_show(amount, holds, citation, cited, self.terms)
        else:
            is_shown = bool(re.search(amounts.SIGNS["steady"], amounts.words_of(citation)))
        return None if is_shown else Objection.VALUE

    def _to_support(self, claim: Claim, citation: Citation) -> Iterator[Objection]:
        is_a, test = self.terms.is_a, self.test
        fitting = [each for each in claim.concepts if is_a(each, test.concept)]
        if all(any(is_a(each, term.concept) for term in test.excepting) for each in fitting):
            yield Objection.TOPIC
        yield from self._to_subject(claim)
        if not claim.may_affirm:
            yield Objection.NEGATION
        if citation.happened and citation.happened.first > self.snapshot.as_of:
            yield Objection.UNAVAILABLE
        if not self._is_in_time(claim, citation):
            yield Objection.TIME
        signs = [amounts.SIGNS.get(word) for word in test.qualifiers]
        if isinstance(test, ConditionTest) and "advanced" in test.qualifiers:
            signs.remove(amounts.SIGNS["advanced"])
        is_told = all(re.search(each, amounts.words_of(citation)) for each in signs if each)
        if not (is_told and self._is_qualified(claim)):
            yield Objection.INCOMPLETE

    def _to_denial(self, claim: Claim, citation: Citation) -> Iterator[Objection]:
        if not any(self.terms.is_a(self.test.concept, each) for each in claim.concepts):
            yield Objection.TOPIC
        yield from self._to_subject(claim)
        words = re.findall("[a-z]+", f"{claim.words} {citation.evidence.quote}".lower())
        is_milder = claim.may_affirm and not set(lesser_grades(self.test)).isdisjoint(words)
        is_of_a_course = isinstance(test := self.test, MedicationTest | ProcedureTest)
        is_ended = (
            is_of_a_course and (test.within or test.timing != "ever") and _ENDED.search(claim.words)
        )
        if not (claim.may_deny or is_ended or (is_milder and test.concept in claim.concepts)):
            yield Objection.NEGATION
        if objection := self._objection_to_age(citation):
            yield objection

    def _to_subject(self, claim: Claim) -> Iterator[Objection]:
        if not (claim.may_be_allergy if isinstance(self.test, AllergyTest) else claim.may_be_other):
            yield Objection.TOPIC
        of_family = getattr(self.test, "subject", "patient") == "relative"
        if not (claim.may_be_relative if of_family else claim.may_be_patient):
            yield Objection.SUBJECT

    def _denies_all_allergies(self, citation: Citation) -> bool:
        if citation.passage is None and citation.type != "AllergyIntolerance":
            return False
        passage = citation.passage
        if passage and any(map(passage.quotes, passage.mentions(self.terms, "medication"))):
            return False
        return any(map(_NO_KNOWN_ALLERGY.search, citation.names))

    def _objection_to_age(self, citation: Citation) -> Objection | None:
        return None if self._is_recent(citation) else Objection.TIME

    def _is_recent(self, citation: Citation) -> bool:
        last = citation.last_date
        return last is None or last >= self.snapshot.as_of - timedelta(days=RECENT_DAYS)

    def _is_in_time(self, claim: Claim, citation: Citation) -> bool:
        test, as_of = self.test, self.snapshot.as_of
        is_drug = isinstance(test, MedicationTest)
        began = None if citation.passage else citation.happened
        if test.for_at_least and began and began.first > ago(as_of, test.for_at_least):
            return False
        if test.within and is_drug:
            last = citation.last_date
            ongoing = not claim.is_over and self._is_recent(citation)
            return ongoing or last is None or last >= ago(as_of, test.within)
        if test.within:
            return not claim.is_undated and (claim.latest or as_of) >= ago(as_of, test.within)
        if test.timing == "ever":
            return True
        must_be_recent = test.timing == "active" or is_drug
        return not claim.is_over and (not must_be_recent or self._is_recent(citation))

    def _is_qualified(self, claim: Claim) -> bool:
        """Only a bare name is sure to lack a qualifier: other words may be a synonym for it."""
        names = " ".join(name for each in claim.concepts for name in self.terms.names(each)).lower()
        words = set(re.findall("[a-z]+", claim.words.lower()))
        return not words <= {*re.findall("[a-z]+", names), "disorder", "finding"} or all(
            qualifier[:5] in names or qualifier in _OF_AN_ENTRY
            for qualifier in self.test.qualifiers
        )

"""A fact with a caveat may speak for a patient, but can't rule one out."""

from functools import cached_property

from vouchline_clinical.facts import Finding, Measurement, PatientFacts, TumorFact
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.refutations import GRADE_SCALE
from vouchline_contracts.views.rules import DETAILS, Rule
from vouchline_contracts.views.values import Evidence
from vouchline_workflows.screening.roles.eligibility.domain.chart import Chart
from vouchline_workflows.screening.roles.eligibility.domain.logic import Answer, Lean


class Caveats:
    def __init__(self, facts: PatientFacts, terms: Terms) -> None:
        self._facts, self._terms = facts, terms
        every: list[Finding | Measurement | TumorFact]
        every = [*facts.findings, *facts.measurements, *facts.traits]
        self._unread = {each.evidence: each.caveat.unread for each in every if each.caveat}

    def is_unread(self, passage: Evidence) -> bool:
        return passage in self._unread.values()

    def withholding(self, rule: Rule, failure: Answer) -> Answer | None:
        """What stands in place of a failure that the other facts don't prove by themselves."""
        unread = [self._unread[each] for each in failure.evidence if each in self._unread]
        if not unread or self._firm.answer(rule).status == failure.status:
            return None
        leads = (unread[0], *failure.evidence, *unread[1:])
        return Answer("unknown", failure.evidence, "ambiguous", Lean.OPEN, leads)

    @cached_property
    def _firm(self) -> Chart:
        facts = self._facts
        firm = {
            "findings": [
                _bare(each) if each.caveat else each
                for each in facts.findings
                if not each.caveat or each.caveat.of_details
            ],
            "measurements": [each for each in facts.measurements if not each.caveat],
            "traits": [each for each in facts.traits if not each.caveat],
        }
        return Chart(facts.model_copy(update=firm), self._terms)


def _bare(finding: Finding) -> Finding:
    kept = tuple(word for word in finding.qualifiers if word not in (*DETAILS, *GRADE_SCALE))
    return finding.model_copy(update={"amounts": (), "dose_set": None, "qualifiers": kept})

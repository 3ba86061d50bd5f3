"""Whether the cited evidence, and nothing else, establishes a verdict."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views import rules
from vouchline_contracts.views.assessments import Verdict
from vouchline_contracts.views.refutations import negative_screen
from vouchline_contracts.views.rules import Rule
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.verifier.domain import demographics
from vouchline_workflows.screening.roles.verifier.domain.findings import FindingCheck
from vouchline_workflows.screening.roles.verifier.domain.measurements import MeasurementCheck
from vouchline_workflows.screening.roles.verifier.domain.objections import Objection, least
from vouchline_workflows.screening.roles.verifier.domain.snapshot import Citation, Snapshot
from vouchline_workflows.screening.roles.verifier.domain.tumors import TumorCheck
from vouchline_workflows.screening.roles.verifier.domain.wording import names_family

_SUBSTAGE = re.compile(r"(?<![a-z0-9])[cp]?(?:IV|I{1,3}|[1-4])([a-e])\d?\b", re.IGNORECASE)


@dataclass(frozen=True)
class Support:
    verdict: Verdict
    citations: Sequence[Citation]
    snapshot: Snapshot
    terms: Terms

    def objections(self, rule: Rule) -> Iterator[Objection]:
        """Each citation must bear on a test in the verdict's direction, and together suffice."""
        status = self.verdict.status
        sides = (True, False) if status == "conflict" else (status == "met",)
        aims = [aim for holds in sides for aim in tests_of(rule, holds)]
        found = [
            least(self._objection(test, holds, citation) for test, holds in aims)
            for citation in self.citations
        ]
        if any(found):
            yield from filter(None, found)
        elif status == "conflict":
            if not any(self._is_disputed(test) for test, _ in aims):
                yield Objection.ONE_SIDED
        elif not self._shows(rule, status == "met"):
            yield Objection.INCOMPLETE

    def _shows(self, rule: Rule, holds: bool) -> bool:
        if isinstance(rule, rules.Not):
            return self._shows(rule.rule, not holds)
        if isinstance(rule, rules.AllOf | rules.AnyOf):
            needs = all if isinstance(rule, rules.AllOf) == holds else any
            return needs(self._shows(part, holds) for part in rule.rules)
        if isinstance(rule, rules.TumorTest) and self.verdict.by == "rules":
            return TumorCheck(rule, self.snapshot, self.terms).is_shown(holds, self.citations)
        return bool(self._witnesses(rule, holds))

    def _is_disputed(self, test: Rule) -> bool:
        for_it, against = self._witnesses(test, True), self._witnesses(test, False)
        return bool(for_it and against) and len(for_it | against) > 1

    def _witnesses(self, test: Rule, holds: bool) -> set[object]:
        return {each.evidence for each in self.showing(test, holds)}

    def showing(self, test: Rule, holds: bool) -> list[Citation]:
        return [each for each in self.citations if not self._objection(test, holds, each)]

    def _objection(self, test: Rule, holds: bool, citation: Citation) -> Objection | None:
        objection = self._by_kind(test, holds, citation)
        if self.verdict.by == "model" and objection is Objection.TOPIC:
            return self._to_model(test, citation)
        return objection

    def _by_kind(self, test: Rule, holds: bool, citation: Citation) -> Objection | None:
        snapshot, terms = self.snapshot, self.terms
        match test:
            case rules.Unknown() | rules.Allowed():
                return Objection.TOPIC
            case rules.AgeTest():
                return demographics.age_objection(test, holds, citation, snapshot.as_of)
            case rules.SexTest():
                return demographics.sex_objection(test, holds, citation)
            case rules.AliveTest():
                return demographics.alive_objection(holds, citation, snapshot.as_of)
            case rules.FindingTest():
                screen = None if holds else negative_screen(test)
                if screen and not self._by_kind(screen, True, citation):
                    return None
                finding = FindingCheck(test, snapshot, terms)
                return finding.objection(holds, citation, len(self.citations))
            case rules.MeasurementTest() | rules.ResultTest() if analyte := terms.analyte(
                test.analyte
            ):
                check = MeasurementCheck(test, analyte, snapshot, terms)
                return check.objection(holds, citation, self.citations)
            case rules.TumorTest():
                return TumorCheck(test, snapshot, terms).objection(holds, citation, self.citations)
            case rules.SubstageTest():
                return self._to_substage(test, holds, citation)
        # A test that the verifier can't read passes on the checks of its citations alone.
        return None

    def _to_substage(
        self, test: rules.SubstageTest, holds: bool, citation: Citation
    ) -> Objection | None:
        stage = Interval(low=test.stage, high=test.stage)
        whole = rules.MeasurementTest(analyte="cancer_stage", name="", range=stage, unit="")
        found = (_SUBSTAGE.search(name) for name in citation.names)
        letter = next((each[1].upper() for each in found if each), None)
        if letter and (letter in test.letters) == holds:
            objection = self._by_kind(whole, True, citation)
            # Another stage is not this substage either, whatever its letter.
            return objection if holds else objection and self._by_kind(whole, False, citation)
        return self._by_kind(whole, holds, citation) or (Objection.VALUE if holds else None)

    def _to_model(self, test: Rule, citation: Citation) -> Objection | None:
        """A model may know words that the terminology lacks, but not pass off a relative's."""
        if isinstance(test, rules.AliveTest):
            return Objection.TOPIC
        passage = citation.passage
        of_a_relative = citation.type == "FamilyMemberHistory" or (
            passage and passage.wording(passage.start, passage.end).is_of_a_relative()
        )
        return Objection.SUBJECT if of_a_relative and not names_family(self.verdict.text) else None


def tests_of(rule: Rule, holds: bool) -> Iterator[tuple[Rule, bool]]:
    """Each leaf, and what it would be if it helped make the rule `holds`."""
    if isinstance(rule, rules.Not):
        yield from tests_of(rule.rule, not holds)
    elif isinstance(rule, rules.AllOf | rules.AnyOf):
        for part in rule.rules:
            yield from tests_of(part, holds)
    else:
        yield rule, holds


def may_be_presumed(verdict: Verdict, rule: Rule) -> bool:
    """Something in it must need a visit, or be a forbidden thing of which there is no lead."""
    if verdict.status != "unknown" or (verdict.leads and verdict.kind == "exclusion"):
        return False
    return any(
        test.reason == "needs_visit"
        if isinstance(test, rules.Unknown)
        else not (holds or verdict.leads) or isinstance(test, rules.Allowed | rules.AliveTest)
        for test, holds in tests_of(rule, verdict.kind == "inclusion")
    )

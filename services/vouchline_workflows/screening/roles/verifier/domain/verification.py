"""Walks an assessment and names every fault. It repairs nothing."""

from collections import Counter
from collections.abc import Iterator, Mapping

from vouchline_clinical.records import PatientRecord
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.assessments import Candidate, Fault, Verdict, Verification
from vouchline_contracts.views.rules import CompiledCriteria, Criterion
from vouchline_workflows.screening.accounting import guarded
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.roles.verifier.domain.objections import Objection
from vouchline_workflows.screening.roles.verifier.domain.recommendations import criteria_judged, due
from vouchline_workflows.screening.roles.verifier.domain.snapshot import Citation, Snapshot
from vouchline_workflows.screening.roles.verifier.domain.support import Support, may_be_presumed
from vouchline_workflows.screening.roles.verifier.domain.unread import UnreadCheck


def verify(
    assessment: Assessment,
    record: PatientRecord,
    criteria: Mapping[str, CompiledCriteria],
    terms: Terms,
) -> Verification:
    """`criteria` holds, by trial id, the compiled criteria that the run was to assess."""
    snapshot = Snapshot(record, assessment.as_of)
    unread = UnreadCheck(snapshot, terms)
    listed = Counter(candidate.trial_id for candidate in assessment.candidates)
    faults = [
        Fault(
            check=objection.name.lower(),
            trial_id=candidate.trial_id,
            criterion=position,
            message=objection.value,
        )
        for candidate in assessment.candidates
        for position, objection in _objections(
            candidate,
            criteria.get(candidate.trial_id) if listed[candidate.trial_id] == 1 else None,
            snapshot,
            unread,
            terms,
        )
    ]
    cited = sum(len(v.evidence) for each in assessment.candidates for v in each.criteria)
    return Verification(citations_checked=cited, faults=tuple(dict.fromkeys(faults)))


def _objections(
    candidate: Candidate,
    compiled: CompiledCriteria | None,
    snapshot: Snapshot,
    unread: UnreadCheck,
    terms: Terms,
) -> Iterator[tuple[int | None, Objection]]:
    if compiled is None or compiled.trial_version != candidate.trial_version:
        yield None, Objection.TRIAL
    elif (criteria := criteria_judged(candidate.criteria, compiled)) is None:
        yield None, Objection.CRITERIA
    else:
        for position, pair in enumerate(zip(candidate.criteria, criteria, strict=True)):
            for objection in _objections_to_verdict(*pair, snapshot, unread, terms):
                yield position, objection
    cited = [snapshot.find(each) for sign in candidate.signs for each in sign.evidence]
    yield from ((None, each) for each in cited if isinstance(each, Objection))
    if snapshot.has_died() and candidate.recommendation != "not_eligible":
        yield None, Objection.DECEASED
    elif candidate.recommendation != due(candidate.criteria):
        yield None, Objection.RECOMMENDATION


def _objections_to_verdict(
    verdict: Verdict, criterion: Criterion, snapshot: Snapshot, unread: UnreadCheck, terms: Terms
) -> Iterator[Objection]:
    found = [snapshot.find(evidence) for evidence in verdict.evidence]
    citations = [each for each in found if isinstance(each, Citation)]
    yield from (each for each in found if isinstance(each, Objection))
    yield from (each for each in map(snapshot.find, verdict.leads) if isinstance(each, Objection))
    if verdict.presumed and not may_be_presumed(verdict, criterion.rule):
        yield Objection.PRESUMED
    support = Support(verdict, citations, snapshot, terms)
    is_clear = verdict.by == "rules" and not verdict.is_obstacle
    if is_clear and unread.holds_up(criterion.rule, verdict.kind == "inclusion", support.showing):
        yield Objection.UNREAD
    if verdict.status == "unknown":
        return
    if any(map(snapshot.is_unconfirmed, citations)):
        yield Objection.UNCONFIRMED
    if not found:
        yield Objection.UNCITED
    elif len(citations) == len(found):
        objections = list(support.objections(criterion.rule))
        yield from objections
        if not objections and verdict.status != "conflict":
            # The evidence must settle it with every branch that drops words left out.
            rule = guarded(criterion, terms)
            if rule is not criterion.rule and any(support.objections(rule)):
                yield Objection.UNACCOUNTED

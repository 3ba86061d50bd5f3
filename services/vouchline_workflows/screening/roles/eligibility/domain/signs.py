"""Looks in a record for any sign of a trial's target."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from vouchline_clinical.facts import Finding, Moment, PatientFacts
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.assessments import Verdict
from vouchline_contracts.views.targets import SIGN_KINDS, Need, Sign, SignKind, Subject, Target
from vouchline_contracts.views.values import Evidence
from vouchline_workflows.screening.targets import holds_words, signs_of

_STALE_AFTER = [timedelta(days=days) for days in (92, 366, 3 * 366)]
# How it shows, the concept that shows it, when, and where.
_Seen = tuple[SignKind, str, Moment | None, Evidence]


def signs_in(
    facts: PatientFacts, target: Target, verdicts: Sequence[Verdict], terms: Terms
) -> tuple[Sign, ...]:
    search = _Search(facts, terms)
    return tuple(search.best(need, verdicts) for need in target.needs)


class _Search:
    def __init__(self, facts: PatientFacts, terms: Terms) -> None:
        self._facts = facts
        self._terms = terms
        self._findings = [
            each
            for each in facts.findings
            if each.subject == "patient" and each.assertion != "absent" and each.domain != "allergy"
        ]
        self._leads = [each for each in facts.leads if each.hint in ("present", "wrong")]

    def best(self, need: Need, verdicts: Sequence[Verdict]) -> Sign:
        signs = [self._sign(each, *seen) for each in need.any_of for seen in self._seen(each)]
        signs += [
            Sign(kind="inclusion", of=need.in_brief)
            for position in need.inclusions
            if verdicts[position].passes
        ]
        if signs:
            return min(signs, key=lambda sign: (SIGN_KINDS.index(sign.kind), sign.staleness))
        unread = "; ".join(self._unread(need))
        return Sign(kind="unread" if unread else "none", of=need.in_brief, found=unread)

    def _sign(
        self, subject: Subject, kind: SignKind, found: str, when: Moment | None, evidence: Evidence
    ) -> Sign:
        age = self._facts.as_of - when.latest if when else timedelta.max
        return Sign(
            kind=kind,
            of=subject.name,
            found=next(iter(self._terms.names(found)), subject.name),
            staleness=sum(age > each for each in _STALE_AFTER),
            evidence=(evidence,),
        )

    def _seen(self, subject: Subject) -> Iterator[_Seen]:
        wanted = subject.concept
        for finding in self._findings:
            when = finding.recorded or finding.onset
            for concept in finding.concepts:
                if wanted and (kind := self._bearing(concept, wanted)):
                    yield _as_found(kind, finding), concept, when, finding.evidence
            if self._has_words(finding.display, subject, finding.concepts):
                yield "lead", "", when, finding.evidence
        for lead in self._leads:
            is_named = wanted and any(self._bearing(each, wanted) for each in lead.concepts)
            if is_named or self._has_words(lead.evidence.quote, subject, ()):
                yield "lead", "", lead.recorded, lead.evidence
        for analyte, low, high in signs_of(wanted, self._terms).results if wanted else ():
            results = (each for each in self._facts.measurements if each.analyte == analyte)
            if (latest := next(results, None)) and (value := latest.value):
                lowest = high if value.low is None else value.low
                highest = low if value.high is None else value.high
                if max(lowest, highest) >= low and min(lowest, highest) <= high:
                    yield "result", analyte, latest.when, latest.evidence

    def _bearing(self, concept: str, wanted: str) -> SignKind | None:
        lineage = self._terms.ancestors(concept) | {concept}
        if wanted in lineage:
            return "diagnosis"
        signs = signs_of(wanted, self._terms)
        if concept in self._terms.ancestors(wanted) or not lineage.isdisjoint(signs.related):
            return "related"
        return None if lineage.isdisjoint(signs.treatments) else "treatment"

    def _has_words(self, text: str, subject: Subject, concepts: Sequence[str]) -> bool:
        """A known name counts by its words only where no term was found for them."""
        if subject.concept and concepts:
            return False
        return holds_words(text, subject.name)

    def _unread(self, need: Need) -> Iterator[str]:
        wanted = [each.concept for each in need.any_of if each.concept]
        concepts = filter(None, map(self._terms.concept, wanted))
        topics = {"condition", *(each.domain for each in concepts)}
        for part in self._facts.unread:
            named = [concept for entry in part.entries for concept in entry.concepts]
            if not topics.isdisjoint(part.topics) and (
                part.kind != "quarantined"
                or any(self._bearing(each, other) for each in named for other in wanted)
            ):
                yield part.in_words


def _as_found(kind: SignKind, finding: Finding) -> SignKind:
    if finding.assertion == "uncertain":
        return "lead"
    return "past" if kind == "diagnosis" and finding.current is False else kind

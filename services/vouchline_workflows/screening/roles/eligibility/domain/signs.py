"""Looks in a record for any sign of a trial's target."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from vouchline_clinical.facts import Finding, Lead, Moment, PatientFacts
from vouchline_clinical.stems import stems_in
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_contracts.views.assessments import Verdict
from vouchline_contracts.views.targets import SIGN_KINDS, Need, Sign, SignKind, Subject, Target
from vouchline_contracts.views.values import Evidence
from vouchline_workflows.screening.targets import holds_words, signs_of

_STALE_AFTER = [timedelta(days=days) for days in (92, 366, 3 * 366)]
_WORD = re.compile(r"[^\W_]+")
_DENIED = re.compile(
    r"(?i)\b(?:no|denie[sd]|negative for|never (?:had|been (?:diagnosed with|told.{0,20} has)))"
    r"(?: (?:any|known|prior|previous|personal|(?:history|hx|evidence) of|h/o))* $"
)
_NO_MORE = re.compile(r"(?i)(?: disease| syndrome| disorder)?\s*(?:$|[.,;\n]|(?:or|and|nor)\b)")
_A_RELATIVES = re.compile(
    r"(?i)(?:\b(?:(?:grand)?(?:mother|father|parents?)|mom|dad|sister|brother|sibling|aunt|uncle|"
    r"cousin|son|daughter|wife|husband|partner|friend)(?: (?:who|also))?"
    r"(?::| has| had| with| (?:died|passed away) (?:of|from)| was diagnosed with)"
    r"|\b(?:family (?:history|hx)|fhx?)(?::| of))(?: an?)? $"
)
_ALSO_THEIRS = re.compile(
    r"(?i)\b(?:(?:her|him)self|as (?:does|did|has)|so (?:does|did|has)|too)\b"
)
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
            if each.subject == "patient" and each.domain != "allergy"
            # "No symptomatic heart failure" suggests the other kind.
            if each.assertion != "absent" or each.qualifiers
        ]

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
            if not (wanted and finding.concepts) and _has_words(finding.display, subject):
                yield "lead", "", when, finding.evidence
        for lead in self._facts.leads:
            if self._speaks_of(lead, subject):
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

    def _speaks_of(self, lead: Lead, subject: Subject) -> bool:
        """A hint is only a guess: "no admission for heart failure" is said of those who have it."""
        quote, wanted = lead.evidence.quote, subject.concept
        if lead.hint in ("present", "wrong"):
            is_named = wanted and any(self._bearing(each, wanted) for each in lead.concepts)
            return bool(is_named) or _has_words(quote, subject)
        if lead.evidence.span is None:
            return False
        if wanted and any(self._is_near(each, wanted) for each in lead.concepts):
            mentions = self._terms.mentions(quote)
            places = [(m.start, m.end) for m in mentions if self._is_near(m.concept.id, wanted)]
        elif _has_words(quote, subject) and not (wanted and self._terms.mentions(quote)):
            own = {*stems_in(subject.name)} or {subject.name.lower()}
            found = [w for w in _WORD.finditer(quote) if own & {*stems_in(w[0]), w[0].lower()}]
            places = [(found[0].start(), found[-1].end())] if found else []
        else:
            return False
        return not places or not all(_is_plainly_not_theirs(quote, *each) for each in places)

    def _is_near(self, concept: str, wanted: str) -> bool:
        """Of what is broader, "diabetes" is near type 2, and "infection" isn't near pneumonia."""
        if self._terms.is_a(wanted, concept):
            broad, narrow = (self._terms.names(each)[0] for each in (concept, wanted))
            if broad in narrow:
                return True
        kin = (wanted, *signs_of(wanted, self._terms).related)
        return any(self._terms.is_a(concept, each) for each in kin)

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
    if finding.assertion != "present":
        return "lead"
    return "past" if kind == "diagnosis" and finding.current is False else kind


def _has_words(text: str, subject: Subject) -> bool:
    """A known name needs more than one word of several: "heart" is not "heart disease"."""
    is_vague = subject.concept and " " in subject.name and len(stems_in(subject.name)) < 2
    return not is_vague and holds_words(text, subject.name)


def _is_plainly_not_theirs(quote: str, start: int, end: int) -> bool:
    before, after = quote[:start], quote[end:]
    if _ALSO_THEIRS.search(quote):
        return False
    return bool(_A_RELATIVES.search(before) or (_DENIED.search(before) and _NO_MORE.match(after)))

"""The retrieval query: age, sex, the problems by how much each matters now, and the complaint."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

from vouchline_clinical.facts import Finding, Lead, PatientFacts, PatientProfile, Problem
from vouchline_clinical.terms.vocabulary import Concept, Terms
from vouchline_contracts.views.values import Interval
from vouchline_workflows.screening.roles.intake.domain.abnormal import abnormal_values

_MOST_PROBLEMS = 30
_FULL_COMPLAINT, _LONGEST_COMPLAINT = 100, 2000
_BESIDE_CODES = 0.5
_YEAR = timedelta(days=365.2425)
_BY_DOMAIN = {"condition": 1.0, "procedure": 0.4, "medication": 0.25}
_BY_PROMINENCE = {"reason": 1.0, "mentioned": 0.7, "listed": 0.4}
# Trials recruit for these far more often than for whatever else the patient has.
_BY_KIND = {"cancer": 1.5, "symptom or habit": 0.6}
_ABNORMAL_VALUE = 0.4
_ROUTINE = ("vaccine", "never smoker")
_NOT_MEDICAL = re.compile(
    r"employ|labor force|education|school|social|stress \(|housing|homeless|transport|criminal"
    r"|refugee|military|armed forces|violence|partner abuse|risk activity|review due|certificate"
    r"|income|insurance|encounter|examination|screening|status|long.term|lack of|problems? related"
    r"|place of occurrence|external cause|resuscitat|\((?:situation|person|event|occupation)\)",
    re.IGNORECASE,
)
_SEMANTIC_TAG = re.compile(r"\s*\([a-z/ ]+\)$")


def build_profile(facts: PatientFacts, terms: Terms) -> PatientProfile:
    weights: dict[tuple[str, str | None], list[float]] = {}
    kinds = {
        kind.id: factor
        for name, factor in _BY_KIND.items()
        if (kind := terms.named(name, "condition"))
    }
    for finding in (*facts.findings, *_likely(facts.leads, terms)):
        weight = _weight(finding, facts.as_of)
        for name, concept in _names(finding, terms) if weight else ():
            factors = [f for kind, f in kinds.items() if concept and terms.is_a(concept, kind)]
            weights.setdefault((name, concept), []).append(weight * max(factors, default=1))
    age = _age(facts)
    for name in abnormal_values(facts, terms, age.low if age else None):
        if found := terms.named(name, "condition"):
            weights.setdefault((found.name, found.id), []).append(_ABNORMAL_VALUE)
    totals = {
        key: max(found) * _emphasis(key[1], len(found), terms) for key, found in weights.items()
    }
    ranked = sorted(totals, key=lambda key: -totals[key])[:_MOST_PROBLEMS]
    return PatientProfile(
        age_years=age,
        sex=facts.sex.sex if facts.sex and not facts.other_sexes else None,
        problems=tuple(
            Problem(name=key[0], concept=key[1], weight=round(totals[key] / totals[ranked[0]], 4))
            for key in ranked
        ),
        complaint=_complaint(facts),
        complaint_share=_complaint_share(facts),
    )


def unnamed_diagnoses(entries: Iterable[object]) -> Iterator[str]:
    """What was typed for the patient's standing diagnoses that have neither concept nor display."""
    for each in entries:
        if not isinstance(each, Finding) or each.concepts or each.coded or each.current is False:
            continue
        if _is_a_diagnosis(each) and not _NOT_MEDICAL.search(each.display):
            yield each.display


def _is_a_diagnosis(finding: Finding) -> bool:
    is_own = finding.subject == "patient" and finding.assertion != "absent"
    return is_own and finding.domain == "condition"


def _complaint(facts: PatientFacts) -> str:
    """Notes from over a year before the newest tell of other complaints."""
    newest = _newest_phrase(facts)
    recent = (
        p.words for p in facts.phrases if not p.recorded or newest - p.recorded.latest < _YEAR
    )
    return ". ".join(dict.fromkeys(recent))[:_LONGEST_COMPLAINT]


def _complaint_share(facts: PatientFacts) -> float:
    """A note by itself is the whole record. Beside a problem list, a full, new one is half."""
    if not any(_is_a_diagnosis(each) and each.coded for each in facts.findings):
        return 1
    fullness = min(len(_complaint(facts)) / _FULL_COMPLAINT, 1)
    years = max((facts.as_of - _newest_phrase(facts)) / _YEAR, 0)
    return round(_BESIDE_CODES * fullness / (1 + years), 4)


def _newest_phrase(facts: PatientFacts) -> datetime:
    return max((p.recorded.latest for p in facts.phrases if p.recorded), default=facts.as_of)


def _likely(leads: Sequence[Lead], terms: Terms) -> Iterator[Finding]:
    """A search needs no proof: what a passage seems to affirm is worth looking for."""
    for lead in leads:
        for concept in filter(None, map(terms.concept, lead.concepts)):
            if lead.hint == "present" and concept.domain != "measurement":
                yield Finding(
                    domain=concept.domain,
                    concepts=(concept.id,),
                    display=concept.name,
                    recorded=lead.recorded,
                    prominence=lead.prominence,
                    evidence=lead.evidence,
                )


def _emphasis(concept_id: str | None, statements: int, terms: Terms) -> float:
    """A condition that is stated in several ways matters more. A drug is only refilled."""
    concept = terms.concept(concept_id) if concept_id else None
    is_condition = concept is None or concept.domain == "condition"
    return 1 + 0.25 * math.log2(min(statements, 4)) if is_condition else 1


def _age(facts: PatientFacts) -> Interval | None:
    """Wide enough for every statement of it, so that a dispute filters no trial out."""
    births = [birth.when for birth in (facts.birth, *facts.other_births) if birth]
    if not births:
        return None
    return Interval(
        low=_years(max(birth.latest for birth in births), facts.as_of),
        high=_years(min(birth.earliest for birth in births), facts.as_of),
    )


def _years(born: datetime, now: datetime) -> float:
    """By the calendar, so that it reaches 18 on the eighteenth birthday."""
    whole = relativedelta(now, born).years
    last, following = (born + relativedelta(years=years) for years in (whole, whole + 1))
    return max(whole + math.floor((now - last) / (following - last) * 1000) / 1000, 0)


def _weight(finding: Finding, as_of: datetime) -> float:
    if finding.assertion == "absent" or finding.subject != "patient":
        return 0
    weight = _BY_DOMAIN.get(finding.domain, 0) * _BY_PROMINENCE[finding.prominence]
    if finding.assertion == "uncertain":
        weight *= 0.6
    # An event that may be over is as old as its onset, however lately it was written down.
    happened = None if finding.current else finding.onset
    latest = finding.ended or happened or finding.recorded or finding.onset
    years = (as_of - latest.latest) / _YEAR if latest else 0
    if finding.current is False:
        return weight * 0.4 / (1 + years) if years < 5 or finding.domain == "condition" else 0
    return weight * max(0.6 if finding.current else 0.2, 1 / (1 + years / 4))


def _is_routine(concept: Concept, terms: Terms) -> bool:
    kinds = (terms.named(name) for name in _ROUTINE)
    return any(kind and terms.is_a(concept.id, kind.id) for kind in kinds)


def _names(finding: Finding, terms: Terms) -> list[tuple[str, str | None]]:
    concepts = [concept for concept in map(terms.concept, finding.concepts) if concept]
    if concepts:
        return [
            (concept.name, concept.id) for concept in concepts if not _is_routine(concept, terms)
        ]
    if finding.coded and finding.domain == "condition" and not _NOT_MEDICAL.search(finding.display):
        return [(_SEMANTIC_TAG.sub("", finding.display), None)]
    return []

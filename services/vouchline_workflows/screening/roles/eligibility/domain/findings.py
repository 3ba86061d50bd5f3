"""Tests for a condition, medication, procedure or allergy, as `FindingTest` defines them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal

from vouchline_clinical.facts import Finding, Lead, Moment, PatientFacts
from vouchline_clinical.routes import is_local
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_clinical.terms.words import phrase_key
from vouchline_contracts.views.refutations import GRADE_SCALE, lesser_grades, repairs
from vouchline_contracts.views.rules import (
    DETAILS,
    MEANT_AS_SYSTEMIC,
    RECENT_DAYS,
    AllergyTest,
    ConditionTest,
    MedicationTest,
    ProcedureTest,
)
from vouchline_contracts.views.values import Evidence, Interval
from vouchline_workflows.screening.roles.eligibility.domain.amounts import Amounts
from vouchline_workflows.screening.roles.eligibility.domain.intervals import before, lies_in, since
from vouchline_workflows.screening.roles.eligibility.domain.leads import Leads, is_no_older
from vouchline_workflows.screening.roles.eligibility.domain.logic import Answer, unknown, weigh

Test = ConditionTest | MedicationTest | ProcedureTest | AllergyTest
Fit = Literal["supports", "ambiguous", "stale", "no_record"]

_BEST_FIRST: tuple[Fit, ...] = ("supports", "ambiguous", "stale", "no_record")
_MOST_CITED = 3
# "The past year" is a little longer than some twelve months.
_ROUNDING = timedelta(days=1)
BETWEEN_SESSIONS = timedelta(days=30)
_SAYS_TISSUE = re.compile(
    r"\b(?:biopsy|(?:histo|cyto|patho|histopatho)logic\w*)[- ](?:proven|confirmed)", re.IGNORECASE
)
# Nothing but tissue or cells gives these diagnoses. A scan can give a liver or kidney cancer's.
_KNOWN_BY_TISSUE = (
    *("adenocarcinoma", "squamous cell carcinoma", "non-small cell lung cancer", "melanoma"),
    *("small cell lung cancer", "basal cell carcinoma", "transitional cell carcinoma", "sarcoma"),
    *("hematologic malignancy", "glioblastoma", "mesothelioma", "triple-negative breast carcinoma"),
)
_PRIMARY_CANCERS = (
    *("breast cancer", "lung cancer", "colorectal cancer", "prostate cancer", "ovarian cancer"),
    *("pancreatic cancer", "gastric cancer", "bladder cancer", "kidney cancer", "melanoma"),
    "hematologic malignancy",
)
_TO_COME = re.compile(r"(?i)\b(?:referred|scheduled|candidate|evaluation|work-?up) for\b")
_KNOWN_BY_SCAN = ("hepatocellular carcinoma", "renal cell carcinoma")
_GRADES = frozenset({"mild", "moderate", "severe"})
# "Non-metastatic" is not "metastatic".
_WORD = re.compile(r"(?:\b(?:non|not)[- ])?[a-z]+")
# An old record of these still holds, though nothing says so. An old pneumonia doesn't.
_LIFELONG = (
    *("type 1 diabetes", "type 2 diabetes", "essential hypertension", "coronary artery disease"),
    *("heart failure", "chronic kidney disease", "cirrhosis", "COPD", "cystic fibrosis"),
    *("HIV infection", "dementia", "Parkinson disease", "multiple sclerosis", "schizophrenia"),
    *("rheumatoid arthritis", "systemic lupus erythematosus", "inflammatory bowel disease"),
    *("sickle cell disease", "Down syndrome", "epilepsy"),
)
# A note's mention of these in the past says nothing of today, unless they are of a kind that lasts.
_PASSING = (
    *("infection", "injury", "bleeding", "symptom or habit", "anemia", "acute kidney injury"),
    *("thrombocytopenia", "neutropenia", "pneumonitis", "pancreatitis", "delirium", "pregnancy"),
    "seizure",
)
_LASTING = ("hepatitis B", "hepatitis C", "spinal cord injury")


class Findings:
    """One patient's findings, each with every concept that it is a kind of."""

    def __init__(self, facts: PatientFacts, leads: Leads, terms: Terms) -> None:
        self._facts = facts
        self._leads = leads
        self._terms = terms
        self._recent = facts.as_of - timedelta(days=RECENT_DAYS)
        self._kinds = [
            (finding, concept, terms.ancestors(concept))
            for finding in facts.findings
            for concept in finding.concepts
        ]
        self._denials = [f for f in facts.findings if f.assertion == "absent" and f.concepts]

    def answer(self, test: Test) -> Answer:
        if test.amount or "steady" in test.qualifiers:
            return self._measured(test)
        fits: dict[Fit, list[Finding]] = {fit: [] for fit in _BEST_FIRST}
        for finding in self._of_kind(test.concept):
            if finding.assertion != "absent" and _concerns(finding, test):
                fits[self._fit(finding, test)].append(finding)
        for finding in self._broader_than(test.concept):
            # A test of a grade asks for a recent record, but an older one is still no silence.
            fitting = _BEST_FIRST[:-1] if test.qualifiers else _BEST_FIRST[:1]
            if _concerns(finding, test) and self._fit_in_time(finding, test) in fitting:
                fits["ambiguous"].append(finding)
        # A record may hold a regimen as its drugs.
        parts = [self._of_kind(part) for part in self._terms.parts(test.concept)]
        if len(parts) > 1 and all(parts):
            fits["ambiguous"] += [each[0] for each in parts]
        supporting = fits["supports"]
        against = [
            (evidence, recorded)
            for evidence, recorded in self._statements_against(test)
            if self._is_recent(recorded) and not _outdated(recorded, supporting)
        ]
        # What a note says in words that we read can be undone by words that we don't.
        unread = self._leads.naming(test.concept)
        undone = [each for each in supporting if self._may_be_undone(each, test, unread)]
        refuting = [
            evidence
            for evidence, recorded in against
            if not any(lead.hint == "present" and is_no_older(lead, recorded) for lead in unread)
        ]
        if supporting and any(self.mentions(name, "procedure") for name in repairs(test)):
            undone = supporting
        supporting = [each for each in supporting if each not in undone]
        is_settled = supporting or (len(refuting) == len(against) and not undone)
        if is_settled and (answer := weigh(_cite(supporting), refuting[:_MOST_CITED])):
            return answer
        fits["ambiguous"] += undone
        if not unread and (milder := self._milder(test)):
            return Answer("not_met", tuple(_cite(milder)))
        leads = self._leads.about(test.concept, test.name, lambda lead: self._bears(lead, test))
        leads += self._narrow_denials(test)
        for fit in _BEST_FIRST:
            if fits[fit] and fit in ("ambiguous", "stale"):
                return unknown(fit, _cite(fits[fit]), leads)
        # What was read, and lies outside the test, is cited but is no lead.
        return replace(unknown("no_record", (), leads), evidence=tuple(_cite(fits["no_record"])))

    def _milder(self, test: Test) -> list[Finding]:
        """The records of a valve's lesion, if all that speak of today grade it lower."""
        lesser = lesser_grades(test)
        found = [f for f in self._of_kind(test.concept) if _concerns(f, test)] if lesser else []
        is_lesser = (
            finding.assertion == "present"
            and self._fit_as_active(finding) == "supports"
            and self._is_recent(finding.onset if finding.evidence.span else None)
            and [grade in lesser for grade in GRADE_SCALE if grade in finding.qualifiers] == [True]
            for finding in found
        )
        return found if all(is_lesser) else []

    def _measured(self, test: Test) -> Answer:
        kinds = tuple(word for word in test.qualifiers if word != "steady")
        lasting = test.for_at_least if test.amount else None
        bare = test.model_copy(
            update={"amount": None, "qualifiers": kinds, "for_at_least": lasting}
        )
        answer = self.answer(bare)
        takes_none = bool(test.amount and lies_in(Interval(low=0, high=0), test.amount.range))
        if answer.status == "not_met":
            return replace(answer, status="met") if takes_none else answer
        own = [f for f in self._of_kind(test.concept) if f.assertion != "absent"]
        fits = [(f, self._fit(f, bare)) for f in own if _concerns(f, test)]
        related = [f for f in (*own, *self._broader_than(test.concept)) if _concerns(f, test)]
        supporting = [f for f, fit in fits if fit == "supports" and answer.status == "met"]
        doubtful = [f for f, fit in fits if fit == "ambiguous"]
        if self._may_be_for_another_cancer(test):
            supporting, related = [], []
        as_of = self._facts.as_of
        holds, shown = Amounts(test, supporting, doubtful, related, as_of, self._terms).shown()
        # A passage that wasn't read may give a newer figure, though it can't lower a count.
        unread = [lead for lead in self._leads.naming(test.concept) if lead.hint != "aside"]
        is_counted = (
            test.timing == "ever" and test.amount and holds == (test.amount.range.high is None)
        )
        is_rivalled = not is_counted and any(
            is_no_older(lead, f.recorded) for lead in unread for f in shown
        )
        if holds is not None and answer.status != "conflict" and not is_rivalled:
            return Answer("met" if holds else "not_met", tuple(f.evidence for f in shown))
        if answer.status == "unknown" and not takes_none:
            return answer
        return unknown("ambiguous", answer.evidence, [lead.evidence for lead in unread])

    def _bears(self, lead: Lead, test: Test) -> bool:
        """A visit for sinusitis years ago says nothing of an infection today."""
        is_a = self._terms.is_a
        named = [each for each in lead.concepts if is_a(each, test.concept)]
        if named and all(any(is_a(each, t.concept) for t in test.excepting) for each in named):
            return False
        if lead.evidence.span or test.timing == "ever" or self._is_recent(lead.recorded):
            return True
        start = before(self._facts.as_of, test.within) if test.within else self._recent
        is_over = bool(named) and all(self._passes((each,)) for each in named)
        return not is_over or since(lead.recorded, start) is not False

    def _narrow_denials(self, test: Test) -> list[Evidence]:
        """ "No stroke since 2021" and "no symptomatic metastases" suggest that there were some."""
        return _cite(
            [
                finding
                for finding in self._of_kind(test.concept)
                if finding.assertion == "absent"
                and finding.evidence.span
                and _concerns(finding, test)
                and (finding.qualifiers or finding.current is False)
                and not (finding.domain != "condition" and finding.basis is None)
            ]
        )

    def _may_be_undone(self, finding: Finding, test: Test, unread: Sequence[Lead]) -> bool:
        if finding.evidence.span is None:
            return False
        is_of_now = test.timing != "ever" and not test.within
        hints = ("wrong", "absent") if is_of_now else ("wrong",)
        # "Anticoagulation was stopped" may be said of warfarin.
        broader = self._leads.above(finding.concepts[0]) if finding.domain == "medication" else []
        leads = (*unread, *broader)
        if any(lead.hint in hints and is_no_older(lead, finding.recorded) for lead in leads):
            return True
        stated = finding.recorded
        return (is_of_now or bool(finding.current and not finding.onset)) and any(
            other.current is False
            and other.assertion == "present"
            and (other.domain, other.subject) == (finding.domain, finding.subject)
            and all(self._terms.is_a(finding.concepts[0], each) for each in other.concepts)
            and other.evidence.span is not None
            and not (
                stated
                and since(other.ended or other.recorded, stated.earliest - BETWEEN_SESSIONS)
                is False
            )
            for other in (*self._of_kind(test.concept), *self._broader_than(test.concept))
        )

    def about(self, concept: str) -> list[Evidence]:
        """The latest that the record affirms of the patient on this concept."""
        own = [f for f in self._of_kind(concept) if f.subject == "patient"]
        return _cite([finding for finding in own if finding.assertion == "present"])[:1]

    def mentions(self, name: str, domain: Literal["medication", "procedure"]) -> bool:
        """Whether the patient has had it, or a passage that wasn't read may say so."""
        concept = self._terms.named(name, domain) if name else None
        leads = self._leads.naming(concept.id) if concept else []
        is_hinted = any(
            lead.hint == "present" and not _TO_COME.search(lead.evidence.quote) for lead in leads
        )
        return bool(concept and (is_hinted or self.about(concept.id)))

    def _of_kind(self, wanted: str) -> list[Finding]:
        return [f for f, concept, kinds in self._kinds if wanted == concept or wanted in kinds]

    def _broader_than(self, wanted: str) -> list[Finding]:
        """A record of diabetes, with no type, may be of the type that is asked for."""
        above = self._terms.ancestors(wanted)
        return [f for f, concept, _ in self._kinds if concept in above and f.assertion == "present"]

    def _fit(self, finding: Finding, test: Test) -> Fit:
        """A finding fits as well as it does in its worst respect."""
        fits = [self._fit_in_time(finding, test), self._fit_to_exceptions(finding, test)]
        if finding.assertion == "uncertain" or not _has_words(finding, test.qualifiers):
            fits.append("ambiguous")
        if test.for_at_least:
            start = before(self._facts.as_of, test.for_at_least)
            has_lasted = test.timing == "ever" or finding.current or self._is_lifelong(finding)
            if finding.onset is None or finding.onset.latest > start or not has_lasted:
                fits.append("ambiguous")
        if isinstance(test, MedicationTest) and self._may_be_for_another_cancer(test):
            fits.append("ambiguous")
        if isinstance(test, MedicationTest) and self._is_only_local(finding, test):
            fits.append("ambiguous")
        if isinstance(test, ConditionTest) and test.tissue_proven and not self._is_proven(finding):
            fits.append("ambiguous")
        return max(fits, key=_BEST_FIRST.index)

    def _fit_in_time(self, finding: Finding, test: Test) -> Fit:
        if test.within:
            return self._fit_in_window(finding, test, before(self._facts.as_of, test.within))
        if test.timing == "ever":
            return "supports"
        if finding.current is False:
            # Dialysis and radiotherapy are recorded as sessions, each of which has ended.
            last_session = finding.ended or finding.onset
            is_lately = since(last_session, self._facts.as_of - BETWEEN_SESSIONS)
            return "ambiguous" if isinstance(test, ProcedureTest) and is_lately else "no_record"
        if test.timing == "active" or isinstance(test, MedicationTest):
            return self._fit_as_active(finding)
        if not finding.current and finding.evidence.span and self._has_passed(finding):
            return "ambiguous"  # "History of pneumonia"
        if finding.current or self._is_recent(finding.onset or finding.recorded):
            return "supports"
        return "supports" if self._is_lifelong(finding) else "stale"

    def _may_be_for_another_cancer(self, test: Test) -> bool:
        if DETAILS.isdisjoint(test.qualifiers) and not (test.amount and test.amount.of == "lines"):
            return False
        own = [c for f, c, _ in self._kinds if (f.subject, f.assertion) == ("patient", "present")]
        return sum(self._is_one_of(own, (name,)) for name in _PRIMARY_CANCERS) > 1

    def _is_lifelong(self, finding: Finding) -> bool:
        return finding.domain == "allergy" or self._is_one_of(finding.concepts, _LIFELONG)

    def _has_passed(self, finding: Finding) -> bool:
        is_lasting = "chronic" in finding.qualifiers or finding.domain == "allergy"
        return not is_lasting and self._passes(finding.concepts)

    def _passes(self, concepts: Sequence[str]) -> bool:
        lasts = self._is_one_of(concepts, _LASTING + _LIFELONG)
        return not lasts and self._is_one_of(concepts, _PASSING)

    def _is_proven(self, finding: Finding) -> bool:
        if _SAYS_TISSUE.search(" ".join((finding.display, *finding.qualifiers))):
            return True
        is_by_scan = self._is_one_of(finding.concepts, _KNOWN_BY_SCAN)
        return not is_by_scan and self._is_one_of(finding.concepts, _KNOWN_BY_TISSUE)

    def _is_one_of(self, concepts: Sequence[str], names: Sequence[str]) -> bool:
        diseases = filter(None, (self._terms.named(name, "condition") for name in names))
        return any(self._terms.is_a(each, disease.id) for disease in diseases for each in concepts)

    def _is_only_local(self, finding: Finding, test: MedicationTest) -> bool:
        if test.qualifiers or not is_local(f"{finding.display} {finding.evidence.quote}"):
            return False
        classes = (self._terms.named(name, "medication") for name in MEANT_AS_SYSTEMIC)
        return any(each and each.id == test.concept for each in classes)

    def _fit_as_active(self, finding: Finding) -> Fit:
        if not self._is_recent(finding.recorded or finding.onset):
            return "stale"
        return "supports" if finding.current else "ambiguous"

    def _fit_in_window(self, finding: Finding, test: Test, start: datetime) -> Fit:
        began, ended = since(finding.onset, start), since(finding.ended, start)
        if began or (finding.amounts and since(finding.onset, start - _ROUNDING)):
            return "supports"
        if isinstance(test, MedicationTest):
            if ended:
                return "supports"
            if finding.current:
                return self._fit_as_active(finding)
        if ended is False:
            return "no_record"
        # What began earlier may have lasted into the window, as alcohol abuse does.
        may_have_lasted = bool(finding.current) or finding.ended is not None
        may_have_lasted |= isinstance(test, MedicationTest) and finding.current is None
        return "ambiguous" if began is None or may_have_lasted else "no_record"

    def _fit_to_exceptions(self, finding: Finding, test: Test) -> Fit:
        is_a = self._terms.is_a
        excepted = [term.concept for term in test.excepting]
        if any(is_a(concept, other) for concept in finding.concepts for other in excepted):
            return "no_record"
        relevant = [concept for concept in finding.concepts if is_a(concept, test.concept)]
        if all(any(is_a(other, concept) for other in excepted) for concept in relevant):
            return "ambiguous"
        return "supports"

    def _statements_against(self, test: Test) -> list[tuple[Evidence, Moment | None]]:
        of_the_past = test.within is not None or test.timing == "ever"
        statements = [
            (denial.evidence, denial.recorded)
            for denial in self._denials
            if _concerns(denial, test)
            and all(self._terms.is_a(test.concept, concept) for concept in denial.concepts)
            and set(denial.qualifiers) <= set(test.qualifiers)
            and not self._is_belied(denial, test)
            and (
                self._spans_the_window(denial, test)
                or not (denial.current is False and (of_the_past or self._outlasts(test, denial)))
            )
        ]
        if isinstance(test, AllergyTest):
            substance = self._terms.concept(test.concept)
            is_drug = substance is not None and substance.domain == "medication"
            statements += [
                (none_known.evidence, none_known.recorded)
                for none_known in self._facts.no_known_allergies
                if none_known.scope == "any" or (none_known.scope == "drug" and is_drug)
            ]
        return statements

    def _is_belied(self, denial: Finding, test: Test) -> bool:
        """ "Treatment-naive" says nothing of a setting in a record that holds a treatment."""
        if test.test != "medication" or denial.qualifiers or DETAILS.isdisjoint(test.qualifiers):
            return False
        return denial.current is not False and bool(self.about(test.concept))

    def _spans_the_window(self, denial: Finding, test: Test) -> bool:
        if not (test.within and denial.none_since and denial.recorded):
            return False
        as_of = self._facts.as_of
        start = before(as_of, test.within)
        return denial.none_since <= start and as_of - denial.recorded.latest <= (as_of - start) / 10

    def _outlasts(self, test: Test, denial: Finding) -> bool:
        """As epilepsy does seizures, and HIV "no infection"."""
        return self._passes(denial.concepts) and not self._passes((test.concept,))

    def _is_recent(self, moment: Moment | None) -> bool:
        return moment is None or moment.latest >= self._recent


def _concerns(finding: Finding, test: Test) -> bool:
    subject = test.subject if isinstance(test, ConditionTest) else "patient"
    # A stay's date is not that of the diagnosis.
    if finding.evidence.label == "Admission" and "hospitalized" not in test.qualifiers:
        return False
    return finding.domain == test.test and finding.subject == subject


def _has_words(finding: Finding, qualifiers: Sequence[str]) -> bool:
    if not qualifiers:
        return True
    shown = _WORD.findall(finding.display.lower().partition(" without ")[0])
    said = {phrase_key(word) for word in (*finding.qualifiers, *shown)}
    # "Moderate to severe" is not known to be either.
    spans_grades = len(said & _GRADES) > 1 and not _GRADES.isdisjoint(qualifiers)
    return said.issuperset(map(phrase_key, qualifiers)) and not spans_grades


def _outdated(denied: Moment | None, supporting: Sequence[Finding]) -> bool:
    return denied is not None and any(
        finding.onset is not None and denied.latest < finding.onset.earliest
        for finding in supporting
    )


def _cite(findings: Sequence[Finding]) -> list[Evidence]:
    latest_first = sorted(findings, key=lambda f: f.evidence.effective_time or "", reverse=True)
    return [finding.evidence for finding in latest_first[:_MOST_CITED]]

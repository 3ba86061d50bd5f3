"""Findings from Condition, FamilyMemberHistory and AllergyIntolerance resources."""

import re
from collections.abc import Iterator
from typing import Literal

from vouchline_clinical.facts import Assertion, Finding, NoKnownAllergies
from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.codes import Coded, labels, read_coded
from vouchline_clinical.fhir.shapes import at, extension, members, string
from vouchline_clinical.fhir.statuses import (
    Verification,
    entered,
    is_active,
    stands,
    verification,
    was_known,
)
from vouchline_clinical.fhir.times import Timed, read_time
from vouchline_workflows.screening.roles.intake.domain.diagnoses import (
    display_of,
    read_diagnosis,
    unframed,
)
from vouchline_workflows.screening.roles.intake.domain.entries import (
    comment_leads,
    is_disputed,
    is_read,
    leads_in,
    reason_leads,
)
from vouchline_workflows.screening.roles.intake.domain.notes.allergies import (
    Scope,
    no_allergy_scope,
)
from vouchline_workflows.screening.roles.intake.domain.qualifiers import qualifiers_in
from vouchline_workflows.screening.roles.intake.domain.reading import Fact, Reading
from vouchline_workflows.screening.roles.intake.domain.results import staged

_ASSERTIONS: dict[Verification, Assertion] = {"unconfirmed": "uncertain", "refuted": "absent"}
_NONE_KNOWN: dict[str, Scope] = {
    "716186003": "any",
    "160244002": "any",
    "no-known-allergies": "any",
    "409137002": "drug",
    "no-known-medication-allergies": "drug",
    "429625007": "food",
    "no-known-food-allergies": "food",
    "428607008": "environment",
    "no-known-environmental-allergies": "environment",
    "716184000": "latex",
    "1003774007": "latex",
}
_NOT_ASKED = {"1631000175102", "no-allergy-info", "unknown", "not-asked", "UNK", "NASK"}
_NOT_ASKED_TEXT = re.compile(
    r"not asked|not on file|unable to|no information|unknown$|no .*(?:recorded|documented)",
    re.IGNORECASE,
)
_ALLERGY_WORDS = re.compile(r"(?i)\b(?:allergy|allergic to|intolerance to|hypersensitivity to)\b")
_NO_PROBLEMS = {"160245001", "no-known-problems", "no-problem-info"}
_ABATEMENTS = tuple(f"abatement{form}" for form in ("DateTime", "Age", "Period", "Range", "String"))
_ABATED = re.compile(
    r"(?i)(?:(?:resolved|around|about|in|at|age|aged|early|late|last|as a|years?|months?|weeks?|ago"
    r"|old|child(?:hood)?|spring|summer|autumn|fall|winter|\d+(?:st|nd|rd|th)?|(?:jan|feb|mar|apr"
    r"|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6})\b[ ,./-]*){1,8}"
)


def read_conditions(reading: Reading) -> Iterator[Fact]:
    for resource in reading.chart.of_type("Condition"):
        if stands(resource):
            yield from _condition(reading, resource)
    yield from reason_leads(reading)


def _condition(reading: Reading, resource: Resource) -> Iterator[Fact]:
    content = resource.content
    coded = reading.trusted(read_coded(at(content, "code")))
    onset = read_time(content, "onset", birth=reading.birth).seen_at(reading.as_of)
    stated = (entered(resource) or _asserted(resource)).seen_at(reading.as_of)
    recorded = stated or (
        Timed() if onset else reading.chart.visit(resource).seen_at(reading.as_of)
    )
    if not coded or coded.codes & _NO_PROBLEMS or not was_known(onset, recorded, reading.as_of):
        return
    diagnosis = read_diagnosis(reading, coded)
    assertion = _assertion(diagnosis.assertion, verification(resource))
    abated = read_time(content, "abatement", birth=reading.birth)
    current = _is_current(reading, resource, abated)
    if _has_unread_status(resource) or (not abated and _has_unread_end(resource)):
        assertion, current = "uncertain", None
    # The onset of "history of stroke" is often just the day it was listed.
    is_dated = not diagnosis.past and diagnosis.domain == "condition"
    began = onset.until(reading.as_of) if is_dated and onset.start else None
    time = onset.written or stated.written
    finding = Finding(
        domain=diagnosis.domain,
        concepts=diagnosis.concepts,
        display=display_of(coded),
        coded=coded.code_display is not None,
        assertion=assertion,
        subject=diagnosis.subject,
        # A refuted diagnosis says nothing of earlier episodes.
        current=False if diagnosis.past or verification(resource) == "refuted" else current,
        expires=abated.end_to_come(reading.as_of),
        onset=reading.so_far(onset.start) if began and onset.ongoing else began,
        ended=reading.so_far(abated.end or abated.start),
        recorded=recorded.until(reading.as_of) if recorded.end else reading.so_far(recorded.start),
        qualifiers=qualifiers_in(coded.quote),
        prominence=_prominence(resource),
        evidence=resource.cite("/code", coded.quote, time),
    )
    yield from comment_leads(reading, resource, stated or onset)
    drugs = _allergens(reading, coded) if _ALLERGY_WORDS.search(coded.quote) else ()
    is_sound = diagnosis.is_read and not is_disputed(reading, resource, diagnosis.concepts)
    if not is_sound or not (diagnosis.concepts or drugs):
        leads = list(leads_in(reading, coded, finding.evidence, finding.recorded or finding.onset))
        yield from leads
        if leads or not is_sound:
            return
    yield finding
    if drugs:
        yield finding.model_copy(
            update={"domain": "allergy", "concepts": drugs, "current": current}
        )
    if assertion == "present" and diagnosis.subject == "patient":
        yield from staged(reading, resource, diagnosis.concepts, stated or onset)


def _asserted(resource: Resource) -> Timed:
    found = extension(resource.content, "condition-assertedDate")
    return read_time(found[1], "value") if found else Timed()


def _assertion(by_code: Assertion, by_status: Verification) -> Assertion:
    if by_status == "confirmed":
        return by_code
    return _ASSERTIONS[by_status] if by_code == "present" else "uncertain"


def _is_current(reading: Reading, resource: Resource, abated: Timed) -> bool | None:
    if abated.begins_after(reading.as_of):
        return True
    if abated:
        ended = abated.end or abated.start
        return False if ended and ended.latest <= reading.as_of else None
    if at(resource.content, "abatementString") or at(resource.content, "abatementBoolean") is True:
        return False
    return is_active(resource)


def _has_unread_status(resource: Resource) -> bool:
    return bool(resource.content.get("clinicalStatus")) and is_active(resource) is None


def _has_unread_end(resource: Resource) -> bool:
    """For an abatement that gave no time. The year 9999 stands for none."""
    content = resource.content
    if in_words := string(content, "abatementString"):
        return not _ABATED.fullmatch(in_words.strip())
    return any(content.get(key) and not str(content[key]).startswith("9999") for key in _ABATEMENTS)


def _prominence(resource: Resource) -> Literal["reason", "listed"]:
    categories = labels(at(resource.content, "category"))
    return "reason" if categories & {"chief complaint", "reason for visit"} else "listed"


def read_family_history(reading: Reading) -> Iterator[Fact]:
    for resource in reading.chart.of_type("FamilyMemberHistory"):
        recorded = entered(resource).seen_at(reading.as_of)
        if not stands(resource) or recorded.begins_after(reading.as_of):
            continue
        relative = reading.trusted(read_coded(at(resource.content, "relationship"))).quote
        for path, condition in members(resource.content, "condition"):
            if coded := reading.trusted(read_coded(at(condition, "code"))):
                diagnosis = read_diagnosis(reading, coded)
                label = f"Family history ({relative})" if relative else "Family history"
                evidence = resource.cite(f"{path}/code", coded.quote, recorded.written, label)
                if not diagnosis.is_read:
                    when = reading.so_far(recorded.start)
                    yield from leads_in(reading, coded, evidence, when, hint="aside")
                    continue
                yield Finding(
                    concepts=diagnosis.concepts,
                    display=display_of(coded),
                    coded=coded.code_display is not None,
                    # One relative's not having it says nothing of the others.
                    assertion="present" if diagnosis.assertion == "present" else "uncertain",
                    subject="relative",
                    recorded=reading.so_far(recorded.start),
                    evidence=evidence,
                )


def read_allergies(reading: Reading) -> Iterator[Fact]:
    for resource in reading.chart.of_type("AllergyIntolerance"):
        onset = read_time(resource.content, "onset", birth=reading.birth)
        onset, recorded = onset.seen_at(reading.as_of), entered(resource).seen_at(reading.as_of)
        if stands(resource) and was_known(onset, recorded, reading.as_of):
            yield from _allergy(reading, resource, onset, recorded)
            yield from _reactions(reading, resource, recorded or onset)
            yield from comment_leads(reading, resource, recorded or onset)


def _reactions(reading: Reading, resource: Resource, when: Timed) -> Iterator[Fact]:
    """A reaction may be in the substance's own text: "lisinopril (angioedema)"."""
    named = [("/code", resource.content.get("code"))]
    for path, reaction in members(resource.content, "reaction"):
        named += [(path + place, each) for place, each in members(reaction, "manifestation")]
        named.append((f"{path}/description", reaction.get("description")))
    for path, node in named:
        coded = reading.trusted(read_coded(node))
        evidence = resource.cite(path, coded.quote, when.written, "Allergic reaction")
        yield from leads_in(reading, coded, evidence, reading.so_far(when.start), ("condition",))


def _allergy(reading: Reading, resource: Resource, onset: Timed, recorded: Timed) -> Iterator[Fact]:
    status = "unconfirmed" if _has_unread_status(resource) else verification(resource)
    time = onset.written or recorded.written
    coded = reading.trusted(read_coded(at(resource.content, "code")))
    if coded.codes & _NOT_ASKED or _NOT_ASKED_TEXT.search(coded.quote):
        return
    if scope := _none_known(coded):
        if status == "confirmed" and is_active(resource) is not False:
            yield NoKnownAllergies(
                scope=scope,
                recorded=reading.so_far(recorded.start),
                evidence=resource.cite("/code", coded.quote, time, "Allergies"),
            )
        return
    substances = [("/code", coded)] + [
        (f"{path}/substance", reading.trusted(read_coded(at(reaction, "substance"))))
        for path, reaction in members(resource.content, "reaction")
    ]
    for path, substance in substances:
        if substance:
            denied = substance.quote.lower().startswith(("no ", "not "))
            concepts = () if denied else _allergens(reading, substance)
            evidence = resource.cite(path, substance.quote, time, "Allergy")
            is_sound = not is_disputed(reading, resource, concepts)
            if not (concepts and is_sound):
                when = reading.so_far(recorded.start)
                yield from leads_in(reading, substance, evidence, when, ("medication",))
            yield Finding(
                domain="allergy",
                concepts=concepts if is_sound else (),
                display=display_of(substance),
                coded=substance.code_display is not None,
                assertion=_assertion("absent" if denied else "present", status),
                current=is_active(resource),
                onset=reading.so_far(onset.start),
                recorded=reading.so_far(recorded.start),
                evidence=evidence,
            )


def says_nothing_is_listed(coded: Coded) -> bool:
    return not coded.codes.isdisjoint({*_NONE_KNOWN, *_NOT_ASKED, *_NO_PROBLEMS})


def _none_known(coded: Coded) -> Scope | None:
    scopes = [_NONE_KNOWN.get(code) for _, code in coded.codings]
    scopes += [no_allergy_scope(display) for display in coded.displays]
    return next(filter(None, scopes), None)


def _allergens(reading: Reading, coded: Coded) -> tuple[str, ...]:
    bare = unframed(coded, _ALLERGY_WORDS)
    return reading.concepts("medication", bare) if is_read(reading, "medication", bare) else ()

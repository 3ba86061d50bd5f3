"""Smoking and pregnancy, which records keep as answers to a question rather than as conditions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from vouchline_clinical.facts import Assertion, Finding, Moment
from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.codes import Coded, read_coded
from vouchline_clinical.fhir.times import between
from vouchline_contracts.model import Json
from vouchline_workflows.screening.roles.intake.domain.reading import Reading


@dataclass(frozen=True, slots=True)
class _Answer:
    codes: str
    words: str
    assertion: Assertion
    current: bool | None

    def fits(self, answer: Coded) -> bool:
        if not answer.codes.isdisjoint(self.codes.split()):
            return True
        return any(re.search(self.words, text, re.IGNORECASE) for text in answer.displays)


# The first that fits is taken.
_SMOKING = (
    _Answer("266927001 LA18980-5", "unknown|passive|second.?hand|smokeless", "uncertain", None),
    _Answer("266919005 LA18978-9", r"\bnever\b", "absent", None),
    _Answer("8517006 LA15920-4", r"\b(?:former|ex|quit|stopped|past)\b", "present", False),
    _Answer("8392000", r"\b(?:non|no|not)\b|nonsmoker", "absent", False),
    _Answer(
        "449868002 428041000124106 77176002 428071000124103 428061000124105 65568007"
        " LA18976-3 LA18977-1",
        r"\b(?:current|smoker|smokes|daily)\b",
        "present",
        True,
    ),
)
_PREGNANCY = (
    _Answer("261665006 102874004 LA4489-6", "unknown|possibl|unsure", "uncertain", None),
    _Answer("60001007 LA26683-5", r"\b(?:not|no)\b", "absent", False),
    _Answer("77386006 LA15173-0", r"\b(?:pregnant|yes)\b", "present", True),
)
_QUESTIONS = {
    "72166-2": ("smoking", _SMOKING),
    "229819007": ("smoking", _SMOKING),
    "1747861000168109": ("smoking", _SMOKING),
    "82810-3": ("pregnancy", _PREGNANCY),
}


def implied_smoking(reading: Reading, findings: list[Finding]) -> Iterator[Finding]:
    """What being a former smoker, or never having smoked, says of smoking."""
    meanings: dict[tuple[str, ...], Json] = {
        reading.named("former smoker"): {"current": False, "onset": None},
        reading.named("never smoker"): {"assertion": "absent", "current": None, "onset": None},
    }
    for finding in findings:
        if finding.concepts and finding.assertion == "present" and finding.concepts in meanings:
            smoking: Json = {"concepts": reading.named("smoking"), "display": "smoking"}
            yield finding.model_copy(update=smoking | meanings[finding.concepts])


def asks_for_a_status(question: Coded) -> bool:
    return not question.codes.isdisjoint(_QUESTIONS)


def is_a_known_answer(answer: Coded) -> bool:
    return any(each.fits(answer) for each in (*_SMOKING, *_PREGNANCY))


def status_findings(
    reading: Reading, observation: Resource, question: Coded, when: Moment | None, time: str | None
) -> Iterator[Finding]:
    for code in question.codes & _QUESTIONS.keys():
        name, answers = _QUESTIONS[code]
        stated = reading.trusted(read_coded(observation.content.get("valueCodeableConcept")))
        answer = next((answer for answer in answers if answer.fits(stated)), None)
        if answer is not None:
            label = f"{name.capitalize()} status"
            yield Finding(
                concepts=reading.named(name),
                display=label,
                assertion=answer.assertion,
                current=answer.current,
                recorded=when and between(when.earliest, when.earliest),
                evidence=observation.cite("/valueCodeableConcept", stated.quote, time, label),
            )
        return

"""What a coded diagnosis claims. "Suspected", "history of" and "family history of" are in codes."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from vouchline_clinical.facts import Assertion
from vouchline_clinical.fhir.codes import Coded
from vouchline_workflows.screening.roles.intake.domain.entries import is_read
from vouchline_workflows.screening.roles.intake.domain.reading import Reading

_FAMILY = re.compile(r"\b(?:family (?:history|hx)(?: of)?|fhx?\b:?)", re.IGNORECASE)
_DENIED = re.compile(
    r"^(?:no (?:known |past |personal )?(?:history of|h/o|evidence of)|no known|denies|no)\b",
    re.IGNORECASE,
)
_RULED_OUT = re.compile(r"\b(?:ruled out|excluded|not found)\b", re.IGNORECASE)
_DOUBTED = re.compile(
    r"\b(?:suspected|suspicion (?:of|for)|possible|probable|rule out|r/o|query)\b|^\?|\?$",
    re.IGNORECASE,
)
_PAST = re.compile(
    r"^(?:(?:personal |past )?(?:history|hx) of|h/o:?|status post|s/p)", re.IGNORECASE
)
_NODES = re.compile(r"(?i)\b(?:nodes?|nodal|lns?|\w*adenopathy|axilla|(?:loco-?)?regional)\b")
_SPREAD = re.compile(r"(?i)\b(?:metasta|mets\b|secondary malig)")
_DISTANT = tuple(f"{site} metastasis" for site in ("CNS", "bone", "liver", "lung"))
_SEMANTIC_TAG = re.compile(r"\s*\([a-z/ ]+\)$")


@dataclass(frozen=True, slots=True)
class Diagnosis:
    concepts: tuple[str, ...]
    assertion: Assertion = "present"
    subject: Literal["patient", "relative"] = "patient"
    past: bool = False
    domain: Literal["condition", "procedure"] = "condition"
    # False when some word of it may change its meaning.
    is_read: bool = True


def read_diagnosis(reading: Reading, coded: Coded) -> Diagnosis:
    diagnosis = _framed(reading, coded)
    if diagnosis.assertion != "present":
        return diagnosis
    if diagnosis.subject == "relative":
        coded = unframed(coded, _FAMILY)
    if _is_of_nodes_alone(reading, coded, diagnosis.concepts):
        return replace(diagnosis, is_read=False)
    return replace(diagnosis, is_read=is_read(reading, diagnosis.domain, coded))


def unframed(coded: Coded, frame: re.Pattern[str]) -> Coded:
    displays, typed = (
        tuple(frame.sub("", text) for text in texts) for texts in (coded.displays, coded.typed)
    )
    return replace(coded, displays=displays, typed=typed)


def _is_of_nodes_alone(reading: Reading, coded: Coded, concepts: tuple[str, ...]) -> bool:
    """Cancer in lymph nodes may be regional, which is not metastatic disease."""
    if any(reading.is_kind_of(concept, site) for concept in concepts for site in _DISTANT):
        return False
    in_words = any(_NODES.search(text) and _SPREAD.search(text) for text in coded.displays)
    return in_words or any(reading.is_kind_of(c, "lymph node metastasis") for c in concepts)


def _framed(reading: Reading, coded: Coded) -> Diagnosis:
    def without(frame: re.Pattern[str]) -> Coded | None:
        framed = [text for text in coded.displays if frame.search(text)]
        rest = tuple(_SEMANTIC_TAG.sub("", frame.sub("", text)).strip() for text in framed)
        return Coded(displays=rest) if framed else None

    own = reading.concepts("condition", coded)
    if rest := without(_FAMILY):
        if without(_DENIED):
            return Diagnosis((), "absent", "relative")
        return Diagnosis(reading.concepts("condition", rest), subject="relative")
    if rest := without(_DOUBTED) or without(_RULED_OUT):
        return Diagnosis(reading.concepts("condition", rest) or own, "uncertain")
    if rest := without(_DENIED):
        # Only a denial of exactly one known thing is safe to pass on.
        return Diagnosis(reading.named(rest.displays[0]), "absent")
    if rest := without(_PAST):
        concepts = own or reading.concepts("condition", rest)
        if not concepts and (procedures := reading.concepts("procedure", rest)):
            return Diagnosis(procedures, past=True, domain="procedure")
        return Diagnosis(concepts, past=True)
    if not own and (procedures := reading.terms.coded("procedure", coded.codings, ())):
        # A status code, such as ICD-10's for having a bypass graft.
        return Diagnosis(procedures, domain="procedure")
    return Diagnosis(own, past=reading.terms.is_history(coded.codings, coded.displays))


def display_of(coded: Coded) -> str:
    return coded.code_display or coded.quote

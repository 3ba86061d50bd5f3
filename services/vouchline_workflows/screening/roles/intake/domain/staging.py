"""A stage is one tumour's, at one time. Without both it is only a lead."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from vouchline_clinical.documents import Document
from vouchline_clinical.facts import Finding, Lead, Measurement
from vouchline_clinical.fhir.times import UNDATED
from vouchline_workflows.screening.roles.intake.domain.reading import Reading
from vouchline_workflows.screening.roles.intake.domain.results import is_cancer

STAGE = "cancer_stage"
# Any stage but the last may have been overtaken by then, with no new one on record.
HOLDS_FOR = timedelta(days=365)
_LAST = 4
_SPREAD = re.compile(
    r"(?i)\b(?P<denial>(?:no|without|negative for) (?:(?!but\b)\w+,? ){0,5}?|non-?)?"
    r"(?:recur|relaps|restag|upstag|progress(?:ion|ed|ing|ive dis)|spread|metasta|mets\b|[cp]?M1"
    r"|stage (?:IV|4)"
    r"|carcinomatosis|new(?:ly)? [^.;\n]{0,40}?(?:lesion|mass|nodule|deposit|disease|involve))"
)
_ELSEWHERE = re.compile(
    r"(?i)\b(?:liver|hepatic|bone|osseous|brain|pleura|periton|adrenal|effusion|ascites|distant"
    r"|spine|spinal|vertebra|skelet|leptomening|oment"
    r"|(?:lung|pulmonary) (?:nodul|lesion|wedge|biops))"
)
_LIKE_TUMOR = re.compile(
    r"(?i)malignan|positive|carcinoma|lesion|nodul|\bmass|avid|suspicious|deposit"
    r"|(?:spine|bone|bony|osseous) disease"
)
_AFTER_SURGERY = re.compile(r"\by?p[TN]\d")
_PART = re.compile(r"[.;]\s|\n|, (?=no )")
_DENIED = re.compile(r"(?i)\b(?:no|without|negative)\b")


def settle_stages(
    reading: Reading,
    stages: Sequence[Measurement],
    findings: Sequence[Finding],
    notes: Sequence[Document],
) -> Iterator[Measurement | Lead]:
    own = [f for f in findings if f.subject == "patient" and f.assertion != "absent"]
    cancers = [finding for finding in own if is_cancer(reading, finding.concepts)]
    has_spread = bool(stages) and (
        may_have_spread(reading, findings, notes) or any(_is_restaged(note.text) for note in notes)
    )
    primaries = [finding for finding in cancers if not _is_secondary(reading, finding)]
    for stage in stages:
        tumor = stage.tumor or _tumor_of(reading, stage, primaries)
        # An entry's stage is the one at diagnosis, whenever the entry was last written.
        times = [stage.when, *(f.onset for f in primaries if _holds(f, stage) and f.onset)]
        expires = min(when.latest + HOLDS_FOR if when else UNDATED for when in times)
        is_last = stage.value is not None and stage.value.low == _LAST
        if tumor and (is_last or not (has_spread or expires < reading.as_of)):
            yield stage.model_copy(update={"tumor": tumor, "expires": None if is_last else expires})
        else:
            yield Lead(concepts=(STAGE,), recorded=stage.when, evidence=stage.evidence)


def may_have_spread(
    reading: Reading, findings: Sequence[Finding], notes: Sequence[Document]
) -> bool:
    own = (f for f in findings if f.subject == "patient" and f.assertion != "absent")
    return any(_has_spread(reading, f) for f in own if is_cancer(reading, f.concepts)) or any(
        _may_tell_of_spread(note.text) for note in notes
    )


def _may_tell_of_spread(note: str) -> bool:
    return any(not found["denial"] for found in _SPREAD.finditer(note)) or any(
        _ELSEWHERE.search(part) and _LIKE_TUMOR.search(part) and not _DENIED.search(part)
        for part in _PART.split(note)
    )


def _is_restaged(note: str) -> bool:
    parts = _PART.split(note)
    return any(_AFTER_SURGERY.search(part) and "stage" not in part.lower() for part in parts)


def _is_secondary(reading: Reading, finding: Finding) -> bool:
    return all(reading.is_kind_of(concept, "metastasis") for concept in finding.concepts)


def _has_spread(reading: Reading, finding: Finding) -> bool:
    is_named_so = finding.evidence.span is None and _SPREAD.search(finding.evidence.quote)
    return bool(is_named_so) or any(reading.is_kind_of(c, "metastasis") for c in finding.concepts)


def _tumor_of(reading: Reading, stage: Measurement, primaries: Sequence[Finding]) -> str | None:
    """That of the entry which holds the stage, or the only one that the patient has."""
    holders = [f for f in primaries if _holds(f, stage)]
    named = (concept for finding in holders or primaries for concept in finding.concepts)
    tumors = [each for each in reading.terms.most_specific(named) if is_cancer(reading, (each,))]
    return tumors[0] if len(tumors) == 1 or (holders and tumors) else None


def _holds(finding: Finding, stage: Measurement) -> bool:
    return finding.evidence.span is None and finding.evidence.source == stage.evidence.source

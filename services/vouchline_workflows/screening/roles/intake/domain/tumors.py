"""Gathers what the record says of each tumour. With two cancers, a trait must say whose it is."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import TypeVar

from vouchline_clinical.documents import Document
from vouchline_clinical.facts import Finding, Lead, Measurement, Moment, TumorFact
from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.codes import read_coded
from vouchline_clinical.fhir.quantities import quantity_quote
from vouchline_clinical.fhir.times import UNDATED, start_of
from vouchline_clinical.fhir.tumor_markers import VALUES, spelled
from vouchline_clinical.tumors.cancers import is_kind_of, named_traits, primary
from vouchline_clinical.tumors.notation import runs_in, traits_in
from vouchline_clinical.tumors.words import EXTENTS
from vouchline_contracts.model import Json
from vouchline_contracts.views.traits import STEPPED, Trait
from vouchline_workflows.screening.roles.intake.domain.entries import is_voided
from vouchline_workflows.screening.roles.intake.domain.notes.setting import LIQUID
from vouchline_workflows.screening.roles.intake.domain.reading import Reading
from vouchline_workflows.screening.roles.intake.domain.staging import (
    HOLDS_FOR,
    STAGE,
    may_have_spread,
)

T = TypeVar("T")
_MEASURED_WITHIN = timedelta(days=90)
_SELDOM_TESTED = ("basal cell carcinoma", "skin squamous cell carcinoma", "carcinoma in situ")
# In these, distant spread has a stage below IV.
_STAGED_APART = (
    "testicular cancer",
    "germ cell tumor",
    "thyroid cancer",
    "choriocarcinoma",
    "hematologic malignancy",
)
# These arise under treatment, so an old test that missed them says little.
_ACQUIRED = frozenset({"T790M", "C797S", "ESR1"})
_SHORTHAND = ("ER", "PR", "HR")
# These are given for a positive result, which the record may not hold.
_AIMED_AT = {
    ("HER2", "triple"): re.compile(r"(?i)trastuzumab(?![- ]derux)|pertuzumab|herceptin|tucatinib"),
    ("EGFR",): re.compile(r"(?i)osimertinib|erlotinib|gefitinib|afatinib|tagrisso"),
    ("ALK",): re.compile(r"(?i)alectinib|brigatinib|lorlatinib"),
}
# An operation, or a try at one, overtakes what was said of whether it could be done.
_OPERATED = re.compile(r"(?i)ectomy|otomy|whipple|resect(?:ed|ion)|downstag|encas|abort|explorat")


def observed_traits(
    reading: Reading,
    resource: Resource,
    path: str,
    part: Json,
    when: Moment | None,
    time: str | None,
) -> Iterator[TumorFact]:
    text = spelled(part)
    field = next((name for name in VALUES if name in part), "")
    for run in runs_in(text) if field else ():
        value = part[field]
        quote = quantity_quote(value) if field == VALUES[2] else read_coded(value).quote
        specimen = reading.chart.resolve(resource, resource.content.get("specimen"))
        about = [resource.content.get(key) for key in ("code", "method", "specimen")]
        is_liquid = re.search(LIQUID, str([about, specimen and specimen.content.get("type")]), re.I)
        is_read = (run.start, run.end) == (0, len(text)) and not is_voided(reading, resource)
        is_read &= (
            resource.status != "preliminary" and resource.key not in reading.chart.unconfirmed
        )
        for trait in (each for item in run.items for each in item.traits if each.marker != "stage"):
            is_missed = is_liquid and not trait.present and trait.origin != "germline"
            if quote and not reading.quarantines(quote):
                yield TumorFact(
                    trait=trait,
                    specimen="plasma" if is_liquid else None,
                    when=when,
                    recorded=when,
                    is_proof=is_read and not is_missed,
                    evidence=resource.cite(f"{path}/{field}", quote, time, trait.marker),
                )


def settle_traits(
    reading: Reading, facts: Sequence[object], notes: Sequence[Document]
) -> tuple[TumorFact, ...]:
    own = [
        f
        for f in facts
        if isinstance(f, Finding) and (f.subject, f.domain) == ("patient", "condition")
    ]
    stated = [fact for fact in facts if isinstance(fact, TumorFact)]
    stated += [fact for finding in own for fact in _of_a_diagnosis(reading, finding)]
    stated += _of_stages(reading, facts)
    if not stated:
        return ()
    named = [c for f in own if f.assertion != "absent" for c in f.concepts]
    named += [c for f in facts if isinstance(f, Lead) and f.hint == "present" for c in f.concepts]
    primaries = set(filter(None, (primary(concept, reading.terms) for concept in set(named))))
    tumors = reading.terms.most_specific(sorted(primaries))
    tumors = tuple(t for t in tumors if not is_kind_of(t, _SELDOM_TESTED, reading.terms)) or tumors
    markers = {fact.trait.marker for fact in stated}
    if not tumors and len(markers) == 1 and markers <= set(_SHORTHAND):
        return ()  # An emergency room, or a heart rate.
    has_spread = may_have_spread(reading, own, notes)
    text = "\n".join(note.text for note in notes)
    aimed_at = tuple(m for names, drugs in _AIMED_AT.items() if drugs.search(text) for m in names)
    is_operated = _OPERATED.search(text)
    settled: dict[object, TumorFact] = {}
    for fact in sorted(stated, key=lambda each: start_of(each.recorded), reverse=True):
        tumor = fact.tumor or (tumors[0] if len(tumors) == 1 else None)
        is_placed = bool(tumor) or not tumors or fact.trait.origin == "germline"
        is_placed &= not (is_operated and fact.trait.marker == "unresectable")
        is_placed &= not (fact.trait.marker.startswith(aimed_at) and _may_deny_a_target(fact.trait))
        fact = _aged(reading, fact, has_spread)
        changes = {
            "tumor": tumor,
            "is_proof": fact.is_proof and is_placed,
            "is_alone": len(tumors) < 2,
        }
        fact = fact.model_copy(update=changes)
        claim = fact.trait, tumor, fact.when, fact.is_proof, fact.of_others, fact.caveat is None
        settled.setdefault(claim, fact)
    return tuple(settled.values())


def _may_deny_a_target(trait: Trait) -> bool:
    if trait.change:
        return not (trait.present or trait.protein or trait.exon)
    return not str(trait).endswith(("positive", "3+"))


def with_spread_as_current(
    reading: Reading, facts: Sequence[T], traits: Sequence[TumorFact]
) -> list[T]:
    """A cancer that was found years ago is not over if it has lately spread."""
    spread = {
        fact.tumor
        for fact in traits
        if fact.trait == Trait(marker="metastatic") and fact.is_proof and fact.tumor
        if start_of(fact.recorded) + HOLDS_FOR >= reading.as_of
    }
    return [
        fact.model_copy(update={"current": True})
        if spread
        and isinstance(fact, Finding)
        and fact.current is None
        and (fact.subject, fact.assertion) == ("patient", "present")
        and any(primary(concept, reading.terms) in spread for concept in fact.concepts)
        else fact
        for fact in facts
    ]


def _of_stages(reading: Reading, facts: Sequence[object]) -> Iterator[TumorFact]:
    unread = [
        f for f in facts if isinstance(f, Lead) and STAGE in f.concepts and f.hint == "present"
    ]
    for stage in (f for f in facts if isinstance(f, Measurement) and f.analyte == STAGE):
        if (
            stage.grade
            and stage.tumor
            and not is_kind_of(stage.tumor, _STAGED_APART, reading.terms)
        ):
            for trait in traits_in(f"stage {stage.grade.rstrip('0123456789')}"):
                yield TumorFact(
                    trait=trait,
                    tumor=primary(stage.tumor, reading.terms),
                    recorded=stage.when,
                    expires=stage.expires,
                    is_proof=not (unread and stage.expires),
                    evidence=stage.evidence,
                )


def _of_a_diagnosis(reading: Reading, finding: Finding) -> Iterator[TumorFact]:
    terms = reading.terms
    for concept in finding.concepts:
        if not is_kind_of(concept, ["cancer"], terms):
            continue
        traits = list(named_traits(concept, terms))
        if finding.assertion == "absent":
            is_of_any_site = (concept,) == reading.named("metastasis") and not finding.qualifiers
            traits = [Trait(marker="metastatic", present=False)] if is_of_any_site else []
        elif not reading.is_kind_of(concept, "lymph node metastasis"):
            traits += [Trait(marker="metastatic")] * ("metastatic" in finding.qualifiers)
            if finding.evidence.span is None:
                traits += traits_in(finding.evidence.quote)
        for trait in (each for each in dict.fromkeys(traits) if each.marker != "stage"):
            is_over = finding.assertion == "present" and finding.current is False
            yield TumorFact(
                trait=trait,
                tumor=primary(concept, terms),
                recorded=finding.onset or finding.recorded,
                is_proof=finding.assertion != "uncertain" and not is_over,
                evidence=finding.evidence,
            )


def _aged(reading: Reading, fact: TumorFact, has_spread: bool) -> TumorFact:
    """Markers last, and so does spread. An extent short of that may have been overtaken."""
    trait = fact.trait
    is_early = trait.marker in STEPPED[1:] or (trait.marker in EXTENTS and not trait.present)
    is_early &= not str(trait).startswith("M1")
    is_passing = trait.marker == "measurable disease" or (
        not trait.present and not _ACQUIRED.isdisjoint((trait.marker, trait.protein))
    )
    if not (is_early or is_passing or trait.marker in EXTENTS[1:]):
        return fact
    when = fact.when or fact.recorded
    lasts = _MEASURED_WITHIN if is_passing else HOLDS_FOR
    expires = when.latest + lasts if when else UNDATED
    holds = expires >= reading.as_of and not (is_early and has_spread)
    return fact.model_copy(update={"expires": expires, "is_proof": fact.is_proof and holds})

"""The resources that count at the run's time, and what each type can speak of."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache

from vouchline_clinical.documents import DOCUMENT_TYPES
from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.medications import MEDICATION_TYPES
from vouchline_clinical.fhir.shapes import members
from vouchline_clinical.fhir.statuses import is_void, stands
from vouchline_clinical.fhir.times import Timed, read_time
from vouchline_contracts.views.unread import EVERY_TOPIC, UnreadEntry
from vouchline_workflows.screening.roles.intake.domain.observations import is_of_someone_else
from vouchline_workflows.screening.roles.intake.domain.reading import Reading
from vouchline_workflows.screening.roles.intake.domain.unread.tally import Topics

# With what the releases of FHIR before R4 called them.
DRUG_TYPES = (*MEDICATION_TYPES, "MedicationOrder", "MedicationPrescription")
# The types that have a reader, and the topic of their own entries.
READ: dict[str, Topics] = {
    **dict.fromkeys((*MEDICATION_TYPES, "Immunization"), ("medication",)),
    **dict.fromkeys(DOCUMENT_TYPES, EVERY_TOPIC),
    "AllergyIntolerance": ("allergy",),
    "Condition": ("condition",),
    "Encounter": (),
    "FamilyMemberHistory": ("family_history",),
    "Observation": ("measurement",),
    "Procedure": ("procedure",),
}
# What the entries of a type could have said, where that is more than `READ` has.
IF_MISSING: dict[str, Topics] = READ | {
    "Binary": EVERY_TOPIC,
    "Condition": ("condition", "family_history"),
    "Medication": ("medication",),
    "Observation": ("condition", "measurement"),
    "Substance": ("medication",),
}
# People, things and arrangements. Those that matter are read through what refers to them.
NOT_CLINICAL = frozenset(
    """Binary BodyStructure CareTeam Consent Location Medication OperationOutcome Organization
    Patient Practitioner PractitionerRole Provenance RelatedPerson Specimen Substance
    """.split()  # noqa: SIM905
)
_FILED = ("issued", "recordedDate", "recorded", "authoredOn", "dateAsserted", "date", "authored")
_HAPPENED = (
    *("effective", "onset", "performed", "occurrence", "whenHandedOver", "whenPrepared"),
    *("created", "sent", "started", "start", "period"),
)
_PLANS = ("MedicationRequest", "MedicationStatement", "ServiceRequest", "DeviceRequest", "CarePlan")


@dataclass(frozen=True, slots=True)
class Known:
    resource: Resource
    when: Timed
    # Whether its type's reader takes it.
    is_read: bool

    def entry(
        self, path: str, quote: str, as_of: datetime, ended_by: datetime | None = None
    ) -> UnreadEntry:
        return UnreadEntry(
            evidence=self.resource.cite(path, quote, self.when.written, self.resource.type),
            written_by=latest_of(self.when, as_of),
            ended_by=ended_by,
        )


def latest_of(when: Timed, as_of: datetime) -> datetime | None:
    moment = when.until(as_of)
    return moment.latest if moment else None


def known_resources(reading: Reading) -> Iterator[Known]:
    """All but the void and the later ones, with the clinical resources that they contain."""
    for resource in reading.chart:
        if resource.type in NOT_CLINICAL or (when := known_since(reading, resource)) is None:
            continue
        known = Known(resource, when, resource.type in READ and stands(resource))
        yield known
        for path, content in members(resource.content, "contained"):
            inner = Resource(resource.key, content, resource, path)
            if inner.type not in NOT_CLINICAL and known_since(reading, inner) is not None:
                yield replace(known, resource=inner, is_read=False)


def known_since(reading: Reading, resource: Resource) -> Timed | None:
    """None for what doesn't count."""
    if is_void(resource):
        return None
    if resource.type == "Observation" and is_of_someone_else(reading, resource):
        return None
    filed, happened = (_first(resource, names, reading.as_of) for names in (_FILED, _HAPPENED))
    when = filed or happened or reading.chart.visit(resource).seen_at(reading.as_of)
    is_to_come = happened.begins_after(reading.as_of) and resource.type not in _PLANS
    return None if is_to_come or when.begins_after(reading.as_of) else when


def _first(resource: Resource, names: tuple[str, ...], as_of: datetime) -> Timed:
    for name in _among(names, tuple(resource.content)):
        if when := read_time(resource.content, name):
            return when.seen_at(as_of)
    return Timed()


# A source writes thousands of resources with the same fields.
@lru_cache(maxsize=1024)
def _among(names: tuple[str, ...], fields: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in names if any(field.startswith(name) for field in fields))

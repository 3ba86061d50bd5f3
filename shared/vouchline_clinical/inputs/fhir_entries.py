"""The resources of a FHIR input, and the addresses by which they refer to each other."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

from vouchline_clinical.inputs import outcomes
from vouchline_contracts.model import Json, content_digest
from vouchline_shared.inputs.shapes import mapping, mappings, string

# Billing, bookkeeping, directories and definitions: nothing that a verdict could cite.
LEFT_OUT = frozenset(
    """Account ChargeItem Claim ClaimResponse Contract Coverage CoverageEligibilityRequest
    CoverageEligibilityResponse ExplanationOfBenefit Invoice PaymentNotice PaymentReconciliation
    SupplyDelivery SupplyRequest AuditEvent MessageHeader Parameters Provenance Subscription
    Appointment AppointmentResponse Schedule Slot Endpoint Group HealthcareService InsurancePlan
    Organization OrganizationAffiliation Person Practitioner PractitionerRole
    ActivityDefinition CapabilityStatement CodeSystem ConceptMap ImplementationGuide Library
    Measure NamingSystem OperationDefinition PlanDefinition Questionnaire ResearchStudy
    SearchParameter StructureDefinition ValueSet""".split()  # noqa: SIM905
)
# These belong to nobody. A record holds the ones that its own resources link to.
SHARED = frozenset({"Medication", "Substance", "Binary", "Location"})

_TYPE = re.compile("[A-Z][a-z][A-Za-z]{1,40}")
_OWNER_FIELDS = ("patient", "subject", "for", "individual")
_LINKING_FIELDS = frozenset(
    {"medicationReference", "ingredient", "content", "presentedForm", "location", "partOf"}
)
_REST_ADDRESS = re.compile(r"(?:https?://(.+)/|/)?([A-Z][A-Za-z]+/[^/?]+)(?:/_history/[^/]+)?/?")
_ANY_SERVER = "*"
_LACKING = "lacking"


@dataclass(frozen=True)
class Entry:
    resource: Json
    full_url: str = ""

    @cached_property
    def type(self) -> str:
        """Empty when it's missing, or written in a way that would hide the resource."""
        written = self.resource.get("resourceType")
        return written if isinstance(written, str) and _TYPE.fullmatch(written) else ""

    @cached_property
    def key(self) -> str:
        """Its type and id. Without an id, the full URL or else the content supplies one."""
        written = self.resource.get("id")
        own = str(written) if isinstance(written, int) else string(written)
        from_url = re.split("[/:]", self.full_url.partition("/_history/")[0])[-1]
        return f"{self.type}/{own or from_url or content_digest(self.resource)[:16]}"

    @cached_property
    def server(self) -> str | None:
        match = _REST_ADDRESS.fullmatch(self.full_url)
        return match[1].lower() if match and match[1] else None

    @property
    def owner(self) -> Json | None:
        """The reference to whom this resource is about."""
        for field in _OWNER_FIELDS:
            if value := self.resource.get(field):
                return next(iter(mappings(value)), {"reference": value})
        return None

    @property
    def lacking(self) -> list[str]:
        """The types that an OperationOutcome from `entries_of` says may be incomplete."""
        types = self.resource.get(_LACKING) if self.type == "OperationOutcome" else None
        return [k for k in types if _TYPE.fullmatch(string(k))] if isinstance(types, list) else []

    @property
    def names_its_owner(self) -> bool:
        """By an address or an identifier that means something outside its bundle."""
        owner = self.owner or {}
        written = string(owner.get("reference"))
        is_named = "?" in written or _REST_ADDRESS.fullmatch(written) or owner.get("identifier")
        return bool(self.type and is_named)

    def addresses(self) -> set[str]:
        """All that `lookups` may ask for to reach this resource."""
        keys = {self.key}
        if rest := _REST_ADDRESS.fullmatch(self.full_url):
            keys.add(rest[2])
        elif self.full_url.startswith("urn:uuid:"):
            keys.add(f"{self.type}/{self.full_url.removeprefix('urn:uuid:')}")
        found = {f"{self.server or _ANY_SERVER}/{key}" for key in keys} | keys
        # NDJSON made from bundles keeps their urn:uuid references, but has no full URLs.
        found.add(f"urn:uuid:{self.key.partition('/')[2]}".lower())
        if self.full_url:
            found.add(_plain(self.full_url))
        for identifier in mappings(self.resource.get("identifier")):
            if token := _token(identifier):
                found.add(f"{self.type}?identifier={token}")
                found.add(f"{self.type}?identifier={string(identifier.get('value'))}")
        return found

    def lookups(self, reference: Json, target_type: str) -> tuple[str, ...]:
        """The addresses that one of this resource's references may mean, the surest first."""
        written = string(reference.get("reference"))
        if not written:
            token = _token(mapping(reference.get("identifier")))
            kind = string(reference.get("type")).rpartition("/")[2] or target_type
            return (f"{kind}?identifier={token}",) if token else ()
        rest = _REST_ADDRESS.fullmatch(written)
        if "?" in written:
            return (unquote(written),)
        if not rest:
            return (_plain(written), f"{target_type}/{written}")
        # The same id on another server is another person.
        server = rest[1].lower() if rest[1] else self.server
        return (f"{server}/{rest[2]}", f"{_ANY_SERVER}/{rest[2]}") if server else (rest[2],)

    def links(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        """Each reference to a shared resource: as it's written, and its lookups."""
        resource = self.resource
        if _LINKING_FIELDS.isdisjoint(resource):
            return
        drugs = [resource.get("medicationReference")]
        for holder in (resource, *mappings(resource.get("contained"))):
            drugs += [each.get("itemReference") for each in mappings(holder.get("ingredient"))]
        for drug in mappings(drugs):
            yield string(drug.get("reference")), self.lookups(drug, "Medication")
        for place in mappings(self._places()):
            yield string(place.get("reference")), self.lookups(place, "Location")
        attachments = [each.get("attachment", each) for each in mappings(resource.get("content"))]
        for attachment in mappings(attachments) + mappings(resource.get("presentedForm")):
            if url := string(attachment.get("url")):
                yield url, self.lookups({"reference": url}, "Binary")

    def _places(self) -> object:
        """Where an encounter took place, and what such a place is part of: a bed's ward."""
        if self.type == "Location":
            return self.resource.get("partOf")
        stays = mappings(self.resource.get("location")) if self.type == "Encounter" else []
        return [stay.get("location") for stay in stays]

    def as_json(self) -> Json:
        return {"resource": self.resource} | ({"fullUrl": self.full_url} if self.full_url else {})


def entries_of(resource: Json, full_url: str = "") -> Iterator[Entry]:
    """The resource itself, or all that a bundle and the bundles within it hold.

    An OperationOutcome is dropped if it's harmless. Otherwise it's restated with the types that
    may be lacking, once for each patient it concerns, so that it is sorted like their resources.
    """
    entry = Entry(resource, full_url)
    if entry.type == "Bundle":
        given = [
            each for each in mappings(resource.get("entry")) if each.get("resource") is not None
        ]
        held = [Entry(mapping(each["resource"]), string(each.get("fullUrl"))) for each in given]
        for each in held:
            if each.type != "OperationOutcome" or each.lacking:
                yield from entries_of(each.resource, each.full_url)
        if issues := outcomes.concerns_of_page(resource):
            yield from _of_a_page(resource, issues, held)
    elif entry.type == "OperationOutcome" and not entry.lacking:
        for issue in outcomes.concerns(resource):
            yield from warnings_of(outcomes.types_named(issue), _named_in(issue))
    elif entry.type not in LEFT_OUT:
        yield entry


def _of_a_page(bundle: Json, issues: list[Json], held: list[Entry]) -> Iterator[Entry]:
    kind, patient = outcomes.searched(bundle)
    if kind in LEFT_OUT:
        return
    found = {each.type for each in held} - SHARED - LEFT_OUT - {"OperationOutcome"}
    if bundle.get("type") == "searchset" and len(found) == 1 and found != {"Patient"}:
        kind = kind or found.pop()
    owners = [
        {"reference": each.full_url or each.key} if each.type == "Patient" else each.owner
        for each in held
    ]
    owners.append({"reference": f"Patient/{patient}"} if patient else None)
    distinct = list({content_digest(owner): owner for owner in owners if owner}.values())
    types = {
        each
        for issue in issues
        for each in ([kind] if kind else outcomes.types_named(issue) or outcomes.RECORD_TYPES)
    }
    yield from warnings_of(types.union(*map(outcomes.types_named, issues)), distinct)


def _named_in(issue: Json) -> list[Json]:
    return [{"reference": f"Patient/{each}"} for each in sorted(outcomes.patients_named(issue))]


def warnings_of(types: set[str], owners: list[Json]) -> Iterator[Entry]:
    outcome = {"resourceType": "OperationOutcome", _LACKING: sorted(types or outcomes.RECORD_TYPES)}
    for about in [{"subject": owner} for owner in owners] or [{}]:
        yield Entry(outcome | about)


def key_in(address: str) -> str | None:
    """The "Type/id" of a relative, absolute or versioned address."""
    rest = _REST_ADDRESS.fullmatch(address)
    return rest[2] if rest else None


def _plain(address: str) -> str:
    return address.lower() if address.lower().startswith("urn:uuid:") else address


def _token(identifier: Json) -> str | None:
    value = string(identifier.get("value"))
    return f"{string(identifier.get('system'))}|{value}" if value else None

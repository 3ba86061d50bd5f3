"""What makes up a record, and the narrower ways to ask a server that refuses the plain search."""

from collections.abc import Iterator
from dataclasses import dataclass

from vouchline_clinical.sources.server import FhirServer, Found, Parameters
from vouchline_shared.sources.failures import SourceUnavailable

_PAGE_SIZE = "200"


@dataclass(frozen=True)
class _Search:
    # For a server that demands a status: the parameter, and the values that are ever read.
    status: tuple[str, str]
    include: str = ""
    # For one that demands a category: those it must know, and those it may.
    categories: tuple[str, ...] = ()
    rarer_categories: tuple[str, ...] = ()


_RESULTS = "registered,preliminary,final,amended,corrected,unknown"
_SEARCHES = {
    "AllergyIntolerance": _Search(status=("clinical-status", "active,inactive,resolved")),
    "Condition": _Search(
        status=("clinical-status", "active,recurrence,relapse,inactive,remission,resolved"),
        categories=("problem-list-item", "encounter-diagnosis"),
        rarer_categories=("health-concern", "medical-history"),
    ),
    "DiagnosticReport": _Search(
        status=("status", f"{_RESULTS},partial,appended"),
        categories=("LAB",),
        rarer_categories=("LP29684-5", "LP29708-2", "LP7839-6"),
    ),
    "DocumentReference": _Search(
        status=("status", "current,superseded"), categories=("clinical-note",)
    ),
    "Encounter": _Search(
        status=("status", "planned,arrived,triaged,in-progress,onleave,finished,unknown"),
        include="location",
    ),
    "FamilyMemberHistory": _Search(status=("status", "partial,completed")),
    "Immunization": _Search(status=("status", "completed")),
    "MedicationAdministration": _Search(
        status=("status", "in-progress,not-done,on-hold,completed,stopped,unknown"),
        include="medication",
    ),
    "MedicationDispense": _Search(status=("status", "completed,unknown"), include="medication"),
    "MedicationRequest": _Search(
        status=("status", "active,on-hold,completed,stopped,unknown"), include="medication"
    ),
    "MedicationStatement": _Search(
        status=("status", "active,completed,intended,stopped,on-hold,unknown,not-taken"),
        include="medication",
    ),
    "Observation": _Search(
        status=("status", _RESULTS),
        categories=("laboratory", "vital-signs", "social-history"),
        rarer_categories=("survey", "exam", "imaging", "procedure", "therapy", "activity"),
    ),
    "Procedure": _Search(status=("status", "preparation,in-progress,stopped,completed,unknown")),
    "ServiceRequest": _Search(status=("status", "active,on-hold,revoked,completed,unknown")),
}


async def search_type(server: FhirServer, kind: str, filters: Parameters) -> Found:
    """All resources of a type above that match the filters, and perhaps what they name."""
    for parameters, by_category in _ways_to_ask(kind):
        try:
            search = _by_category if by_category else FhirServer.find
            found = await search(server, kind, {**filters, **parameters})
        except SourceUnavailable as failure:
            if failure.code != "bad_request":
                raise
            continue
        if by_category or _SEARCHES[kind].status[0] in parameters:
            found.gaps.add("uncategorised")
        return found
    raise SourceUnavailable("bad_request")


def _ways_to_ask(kind: str) -> Iterator[tuple[dict[str, str], bool]]:
    search, sized = _SEARCHES[kind], {"_count": _PAGE_SIZE}
    if search.include:
        yield sized | {"_include": f"{kind}:{search.include}"}, False
    yield sized, False
    # The page size may be what it refuses.
    for status in ({}, dict([search.status])):
        yield status, False
        if search.categories:
            yield status, True


async def _by_category(server: FhirServer, kind: str, parameters: Parameters) -> Found:
    search, found = _SEARCHES[kind], Found()
    for category in (*search.categories, *search.rarer_categories):
        try:
            part = await server.find(kind, {**parameters, "category": category})
        except SourceUnavailable as failure:
            if failure.code != "bad_request" or category in search.categories:
                raise
        else:
            found.resources += part.resources
            found.gaps |= part.gaps
    return found

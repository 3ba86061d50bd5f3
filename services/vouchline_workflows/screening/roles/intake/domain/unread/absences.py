"""What a resource points to, or should hold, and the record lacks."""

from collections.abc import Iterator

from vouchline_clinical.fhir.chart import Resource
from vouchline_clinical.fhir.shapes import members, string
from vouchline_contracts.model import Json
from vouchline_contracts.views.unread import EVERY_TOPIC
from vouchline_workflows.screening.roles.intake.domain.reading import Reading
from vouchline_workflows.screening.roles.intake.domain.unread.resources import IF_MISSING, Known
from vouchline_workflows.screening.roles.intake.domain.unread.tally import Topics

_LINKING = frozenset({"reasonReference", "diagnosis", "result", "entry", "section"})


def count_absent(reading: Reading, known: Known) -> None:
    resource = known.resource
    if known.is_read and is_empty_document(resource):
        entry = known.entry("", resource.status or "entry", reading.as_of)
        reading.unread.add("not_fetched", EVERY_TOPIC, resource.type, entry)
    for path, link in loose_links(reading, resource):
        address = string(link, "reference")
        # A display names a diagnosis or a drug, and is searched. It gives no result.
        is_named = string(link, "display") and not path.startswith("/result")
        if address and not is_named and (topics := _topics(path, address)):
            entry = known.entry(f"{path}/reference", address, reading.as_of)
            reading.unread.add("missing_reference", topics, resource.type, entry, same=address)


def is_empty_document(resource: Resource) -> bool:
    return resource.type in ("DocumentReference", "Media") and not members(
        resource.content, "content"
    )


def loose_links(reading: Reading, resource: Resource) -> Iterator[tuple[str, Json]]:
    """References to its reasons, diagnoses, results and entries that lead nowhere."""
    if not _LINKING.isdisjoint(resource.content):
        for path, link in _links("", resource.content):
            if not reading.chart.resolve(resource, link):
                yield path, link


def _links(path: str, node: Json) -> Iterator[tuple[str, Json]]:
    for field in sorted(_LINKING.intersection(node)):
        for place, each in members(node, field):
            if field == "section":
                yield from _links(path + place, each)
            elif each.get("deleted") is not True:
                inner = members(each, "condition") or members(each, "item") or [("", each)]
                yield from ((path + place + at, link) for at, link in inner)


def _topics(path: str, address: str) -> Topics:
    if path.startswith("/result"):
        return ("measurement",)
    kind = address.partition("/_history/")[0].rpartition("/")[0].rpartition("/")[2]
    if kind:
        return IF_MISSING.get(kind, ())
    return EVERY_TOPIC if path.startswith(("/entry", "/section")) else ("condition",)

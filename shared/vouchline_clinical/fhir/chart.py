"""One patient's resources: finding them, following references, citing them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from vouchline_clinical.fhir.shapes import at, members, string
from vouchline_clinical.fhir.times import Timed, read_period
from vouchline_clinical.records import PatientRecord
from vouchline_contracts.model import Json, content_digest
from vouchline_contracts.views.values import Evidence


def source_version(content: object) -> str:
    return string(content, "meta", "versionId") or content_digest(content)[:16]


@dataclass(frozen=True)
class Resource:
    # "Type/id" of the stored resource. A contained one has its container's.
    key: str
    content: Json
    container: "Resource | None" = None
    # Where a contained resource stands in its container.
    pointer: str = ""

    @cached_property
    def type(self) -> str:
        return string(self.content, "resourceType") or ""

    @property
    def status(self) -> str:
        return (string(self.content, "status") or "").strip().lower()

    @cached_property
    def version(self) -> str:
        return self.container.version if self.container else source_version(self.content)

    def cite(
        self,
        path: str,
        quote: str,
        effective_time: str | None = None,
        label: str | None = None,
        span: tuple[int, int] | None = None,
    ) -> Evidence:
        return Evidence(
            source=self.key,
            version=self.version,
            effective_time=effective_time,
            quote=quote,
            path=self.pointer + path,
            span=span,
            label=label,
        )


class Chart:
    def __init__(self, record: PatientRecord) -> None:
        self._aliases = record.keys_by_address()
        self._by_key = {key: Resource(key, content) for key, content in record.resources.items()}
        self._by_type: dict[str, list[Resource]] = defaultdict(list)
        for resource in self._by_key.values():
            self._by_type[resource.type].append(resource)
        self.patient = self._by_key.get(record.patient or "")
        self.unconfirmed = frozenset(record.unconfirmed) - {record.patient}

    def __iter__(self) -> Iterator[Resource]:
        return iter(self._by_key.values())

    def of_type(self, *types: str) -> Iterator[Resource]:
        for name in types:
            yield from self._by_type.get(name, ())

    def resolve(self, origin: Resource, reference: object) -> Resource | None:
        """Follows a contained, relative, absolute, versioned or urn reference, if it leads here."""
        address = string(reference, "reference")
        if address is None:
            return None
        if address.startswith("#"):
            return _contained(origin.container or origin, address[1:])
        address = address.partition("/_history/")[0]
        key = self._aliases.get(address) or "/".join(address.split("/")[-2:])
        return self._by_key.get(key)

    def visit(self, resource: Resource) -> Timed:
        """The period of the encounter that a resource belongs to. It dates the undated."""
        content = resource.content
        encounter = self.resolve(resource, at(content, "encounter") or at(content, "context"))
        return read_period(at(encounter.content, "period")) if encounter else Timed()


def _contained(container: Resource, wanted: str) -> Resource | None:
    for path, content in members(container.content, "contained"):
        if (string(content, "id") or "").removeprefix("#") == wanted:
            return Resource(container.key, content, container, path)
    return None

"""Moves a record's resources to other keys, so that it can stand beside another record's."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from vouchline_clinical.records import PatientRecord
from vouchline_contracts.model import content_digest

_ADDRESS_FIELDS = ("reference", "url")


def type_of(key: str) -> str:
    return key.partition("/")[0]


def target(record: PatientRecord, address: str) -> str:
    """The key that an address stands for, as readers resolve it. The record may lack it."""
    address = address.partition("/_history/")[0]
    return record.aliases.get(address) or "/".join(address.split("/")[-2:])


def targets(record: PatientRecord, within: object) -> set[str]:
    return {target(record, address) for address in _addresses(within)}


def rekeyed(
    record: PatientRecord, renamed: Mapping[str, str], beside: PatientRecord
) -> PatientRecord:
    """Rewrites each reference that would lead elsewhere among the resources of `beside`."""
    aliases = {address: renamed.get(key, key) for address, key in record.aliases.items()}
    clashing = {at for at, key in aliases.items() if beside.aliases.get(at, key) != key}
    if not (renamed or clashing):
        return record

    def rewritten(address: str) -> str:
        key = target(record, address)
        return renamed.get(key, key) if key in renamed or address in clashing else address

    resources = {
        renamed.get(key, key): _with_addresses(each, rewritten)
        for key, each in record.resources.items()
    }
    return record.model_copy(
        update={
            "patient": record.patient and renamed.get(record.patient, record.patient),
            "resources": resources,
            "aliases": {at: key for at, key in aliases.items() if at not in clashing},
            "unconfirmed": tuple(renamed.get(key, key) for key in record.unconfirmed),
        }
    )


def likeness(record: PatientRecord, key: str) -> str:
    """Equal for a resource without an id in two exports, each of which made up its addresses."""

    def described(address: str) -> str:
        found = target(record, address)
        resource = record.resources.get(found)
        if resource is None or "id" in resource or found == record.patient:
            return found
        return content_digest(_with_addresses(resource, lambda _: ""))

    return content_digest(_with_addresses(record.resources[key], described))


def _addresses(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for name, each in value.items():
            is_address = name in _ADDRESS_FIELDS and isinstance(each, str)
            yield from [each] if is_address else _addresses(each)
    elif isinstance(value, list):
        for each in value:
            yield from _addresses(each)


def _with_addresses(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, list):
        return [_with_addresses(each, change) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        name: change(each)
        if name in _ADDRESS_FIELDS and isinstance(each, str)
        else _with_addresses(each, change)
        for name, each in value.items()
    }

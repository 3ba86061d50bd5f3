"""Whether two records are of one person.

In doubt the answer is no: a duplicate is a nuisance, but a mixed-up record is a danger.
"""

import re
from collections.abc import Iterator, Mapping

from vouchline_clinical.fhir.times import read_moment
from vouchline_clinical.inputs.fhir_entries import SHARED, Entry
from vouchline_clinical.inputs.identity import linked_ids
from vouchline_clinical.inputs.patients import identity_traits
from vouchline_clinical.labels import person_in
from vouchline_clinical.records import PatientRecord
from vouchline_shared.text import folded
from vouchline_workflows.screening.models.worklists import DuplicateBecause
from vouchline_workflows.screening.roles.intake.note_edits import is_edit

# So many resources that are alike, ids and all, are no coincidence.
_ENOUGH_IN_COMMON = 10
_PLACEHOLDER = re.compile(r"unknown|unk|none|na|anonymous|redacted|0+|9+|(unknown ?)+")


def same_person(known: Mapping[str, str], arriving: Mapping[str, str]) -> bool:
    """For two with one id from one source, which may correct a name or a birth date."""
    shared = known.keys() & arriving.keys()
    differing = {trait for trait in shared if known[trait] != arriving[trait]}
    # Half of all strangers have the same sex.
    agreeing = shared - differing - {"sex"}
    return not differing or len(agreeing) > len(differing)


def telling_traits(record: PatientRecord) -> dict[str, str]:
    """Those that strangers with one id wouldn't share too: no sex, year of birth or copy of it."""
    own_id = folded(record.source_id).replace(" ", "")
    return {
        name: value
        for name, value in identity_traits(record).items()
        if name != "sex"
        and not _PLACEHOLDER.fullmatch(value)
        and (name != "birth_date" or (len(value) == len("1970-01-01") and read_moment(value)))
        and (name, value) != ("identifier:", own_id)
    }


def is_enough_across_sources(agreeing: set[str]) -> bool:
    """Two sources that both have a "Patient/3" must agree on a number, or on two traits."""
    has_number = any(name.startswith("identifier:") and name != "identifier:" for name in agreeing)
    return has_number or "note" in agreeing or len(agreeing) > 1


def continues(arriving: PatientRecord, held: PatientRecord) -> bool:
    """Whether the content shows two records with one id to be one, where no trait does."""
    if arriving.note is not None or held.note is not None:
        shorter, longer = sorted((arriving.note or "", held.note or ""), key=len)
        return bool(shorter) and (longer.startswith(shorter) or is_edit(shorter, longer))
    new, old = _clinical(arriving), _clinical(held)
    common = sum(old.get(key) == each for key, each in new.items())
    return common >= _ENOUGH_IN_COMMON or 0 < common == min(len(new), len(old))


def is_replaced(record: PatientRecord) -> bool:
    return bool(linked_ids(person_in(record), "replaced-by") - {record.source_id})


def replaces(successor: PatientRecord, record: PatientRecord) -> bool:
    by_record = successor.source_id in linked_ids(person_in(record), "replaced-by")
    return by_record or record.source_id in linked_ids(person_in(successor), "replaces")


def clues(record: PatientRecord) -> Iterator[tuple[DuplicateBecause, str]]:
    """What another record of the same person may have too."""
    traits = telling_traits(record)
    for name, values in traits.items():
        if name.startswith("identifier:"):
            yield from (("record_number", f"{name}|{each}") for each in values.split(","))
    if {"name", "birth_date"} <= traits.keys():
        yield "name_and_birth_date", f"{traits['name']}|{traits['birth_date']}"


def addresses(record: PatientRecord) -> set[str]:
    """All by which resources that come without their Patient may refer to this one."""
    if record.patient is None:
        return set()
    own = [at for at, key in record.aliases.items() if key == record.patient]
    person = person_in(record) | {"id": record.source_id}
    urls = [at for at in own if at.startswith(("http://", "https://"))] or [""]
    found = {address for url in urls for address in Entry(person, url).addresses()}
    return found | {at.lower() for at in own if at.startswith("urn:")}


def _clinical(record: PatientRecord) -> dict[str, object]:
    return {
        key: each
        for key, each in record.resources.items()
        if key != record.patient and key.partition("/")[0] not in SHARED
    }

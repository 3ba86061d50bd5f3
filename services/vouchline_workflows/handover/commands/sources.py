"""Reads the files and servers that a command names. No service opens an address for a caller."""

import asyncio
import re
from contextlib import aclosing
from pathlib import Path

from vouchline_clinical.inputs import Item, Rejection
from vouchline_clinical.inputs.charts import Chart
from vouchline_clinical.inputs.fhir_entries import SHARED, Entry, entries_of
from vouchline_clinical.inputs.identity import is_marked_synthetic
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.inputs.resource_files import read_entries
from vouchline_sdk.cli import say
from vouchline_shared.errors import InputError, VouchlineError
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_workflows.handover.models.summary import SECTIONS, Section, Supplied, Window
from vouchline_workflows.handover.roles.handover.domain.stays import chart_of, stay_in
from vouchline_workflows.handover.roles.handover.domain.window import TYPES
from vouchline_workflows.handover.tools import StayQuery

_IF_GIVEN = ("Specimen", "ServiceRequest", "Binary")
_WANTED = {"Patient", "Encounter", *SHARED, *(kind for each in TYPES.values() for kind in each)}
_LISTED = 10


def read_main(
    where: str, patient: str | None, encounter: str | None, query: StayQuery
) -> tuple[Supplied, str]:
    """One patient's part of it, and that patient's id."""
    if _is_url(where):
        if not patient:
            raise InputError("Give --patient, with the id that the server knows the patient by.")
        return _from_server(where, query, is_main=True), patient
    entries, is_damaged, is_synthetic = _from_files(where, patient)
    chart = chart_of(entries, patient, encounter)
    meta = {"tag": [{"code": "synthetic"}]} if is_synthetic else None
    source = _supplied(where, query.sections, chart.as_bundle(meta), is_damaged)
    return source, chart.entries[0].key.partition("/")[2]


def check_stay(source: Supplied, patient: str, encounter: str | None, window: Window) -> None:
    """The service checks this too, but its refusal can't list the ids to choose from."""
    chart = chart_of(list(entries_of(source.bundle)), patient, encounter)
    stay_in(parse_patient({"bundle": chart.as_bundle()}), encounter, window, whole=False)


def read_further(where: str, patient: str, section: Section, window: Window) -> Supplied:
    if _is_url(where):
        query = StayQuery(patient=patient, sections=(section,), window=window)
        return _from_server(where, query, is_main=False)
    try:
        entries, is_damaged, _ = _from_files(where, patient)
    except InputError as error:
        say(f"{error}. The {section} are unavailable.")
        return Supplied(name=_name(where), sections=(section,), bundle={}, failed=(section,))
    return _supplied(where, (section,), Chart(entries).as_bundle(), is_damaged)


def further_sources(written: list[str]) -> dict[Section, str]:
    found: dict[Section, str] = {}
    for each in written:
        name, _, where = each.partition("=")
        section = next((known for known in SECTIONS if known == name), None)
        if section is None or not where or section in found:
            raise InputError(f"--from takes SECTION=PATH, once for any of {', '.join(SECTIONS)}.")
        found[section] = where
    return found


def _supplied(
    where: str, sections: tuple[Section, ...], bundle: dict[str, object], is_damaged: bool
) -> Supplied:
    partial = sections if is_damaged else ()
    return Supplied(name=_name(where), sections=sections, bundle=bundle, partial=partial)


def _name(where: str) -> str:
    name = Path(where).absolute().name.encode(errors="replace").decode()
    return re.sub(r"[\x00-\x1f]", "?", name)[:200] or "file"


def _from_files(where: str, patient: str | None) -> tuple[list[Entry], bool, bool]:
    entries, faults, is_synthetic, has_read = [], [], False, False
    for each in read_entries([Path(where)]):
        if isinstance(each, Rejection):
            faults.append(f"{each.where}: {each.why}")
            continue
        has_read = True
        if isinstance(each, Item):
            is_synthetic |= is_marked_synthetic(each.content)
        elif not each.type or _lacks_what_is_wanted(each, patient):
            faults.append(
                f"{where}: it reports data as missing, or holds a resource without a type"
            )
        elif each.type in (*_WANTED, *_IF_GIVEN) and not _is_anothers(each, patient):
            entries.append(each)
    if not has_read:
        raise InputError(faults[0] if faults else f"{where} holds no FHIR resource")
    for fault in faults[:_LISTED]:
        say(f"Left out {fault}")
    return entries, bool(faults), is_synthetic


def _lacks_what_is_wanted(entry: Entry, patient: str | None) -> bool:
    return not _WANTED.isdisjoint(entry.lacking) and not _is_anothers(entry, patient)


def _is_anothers(entry: Entry, patient: str | None) -> bool:
    """Only to save memory on a large export. Whose a resource is gets settled later."""
    owner = str((entry.owner or {}).get("reference"))
    own = f"Patient/{(patient or '').removeprefix('Patient/')}"
    return bool(patient) and owner.startswith("Patient/") and not f"{owner}/".startswith(f"{own}/")


def _is_url(where: str) -> bool:
    return where.lower().startswith(("http://", "https://"))


def _from_server(url: str, query: StayQuery, *, is_main: bool) -> Supplied:
    from vouchline_clinical.sources.settings import FhirSettings, ServerAccess
    from vouchline_shared.sources.origins import configured_root
    from vouchline_workflows.handover.roles.handover.servers import read_stay, server_at
    from vouchline_workflows.handover.settings import SECTION_SERVERS

    try:
        settings = ServerAccess(configured_root("The FHIR server's address", url))
    except VouchlineError as error:
        raise InputError(str(error)) from None
    # Credentials go only to the server that they were set for.
    for configured in (FhirSettings(), *(each() for each in SECTION_SERVERS)):
        if (known := configured.server()) and known.url == settings.url:
            settings = known

    async def read() -> Supplied:
        async with aclosing(server_at(settings)) as server:
            return await read_stay(server, query, is_main=is_main)

    try:
        return asyncio.run(read())
    except SourceUnavailable as failure:
        if failure.code in ("not_found", "bad_id"):
            raise InputError(f"{url} has no patient {query.patient}.") from None
        message = f"{url} didn't give the patient and the encounter ({failure.code})."
        raise VouchlineError(message) from None

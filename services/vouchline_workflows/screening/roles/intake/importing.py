"""Takes an import's items in, and says what became of each."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from vouchline_clinical.fhir.times import read_moment
from vouchline_clinical.inputs.arrivals import Arrival, parse_arrival, referred_to
from vouchline_clinical.inputs.fhir_entries import SHARED
from vouchline_clinical.inputs.versions import last_updated
from vouchline_clinical.labels import person_in
from vouchline_clinical.records import PatientRecord
from vouchline_contracts.model import Json
from vouchline_sdk.roles import Attempt, Done, Service
from vouchline_sdk.storage import Connection, Erased
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.models.artifacts import Changes, Receipt, Receipts, Upload
from vouchline_workflows.screening.roles.intake.charts import Filing
from vouchline_workflows.screening.roles.intake.combining import awaits_successor
from vouchline_workflows.screening.roles.intake.duplicates import Pairer
from vouchline_workflows.screening.roles.intake.losses import spread_loss
from vouchline_workflows.screening.roles.intake.merging import (
    Mode,
    less_deleted,
    merged,
    written_at,
)
from vouchline_workflows.screening.roles.intake.moved_resources import has_moved
from vouchline_workflows.screening.roles.intake.references import type_of
from vouchline_workflows.screening.roles.intake.store import Chart, Register

UNREADABLE_BIRTH_DATE = (
    "The birth date can't be read, so the age is unknown. Write it as 1970-01-31."
)
SHARED_TOO = "Stored records that refer to a drug, document or place in it have its new version."
FOLLOWED_LINK = "The source has replaced one patient by another, so the two were merged."
NO_SUCCESSOR = (
    "The source has replaced this patient by another, who isn't merged with them yet."
    " Until then nothing counts as absent from the record."
)
# Where more patients have a resource's id, the source's files number their entries afresh.
_MOST_FORMER_OWNERS = 10
_NOTHING = PatientRecord(source_id="")


@dataclass(frozen=True)
class _Job:
    filing: Filing
    source: str | None
    mode: Mode
    # Which charts earlier items of this attempt have changed.
    seen: set[str]


class Importer:
    def __init__(self, service: Service, register: Register, pairer: Pairer) -> None:
        self._service = service
        self._pool = service.pool
        self._register = register
        self._pairer = pairer

    async def register_patients(self, attempt: Attempt) -> Done:
        upload = await attempt.read(Upload)
        job = self._job(attempt, upload.source, "replace" if upload.replace else "merge", set())
        receipts = [await self._take_in(job, content) for content in upload.items]
        return Done(await attempt.write(Receipts(items=tuple(receipts))))

    async def take_in_fetched(
        self, server: str, attempt: Attempt, content: Json, seen: set[str]
    ) -> Receipt:
        return await self._take_in(self._job(attempt, server, "fetch", seen), content)

    def _job(self, attempt: Attempt, source: str | None, mode: Mode, seen: set[str]) -> _Job:
        filing = Filing(self._service, self._register, attempt)
        return _Job(filing, self._register.hide_source(source), mode, seen)

    async def _take_in(self, job: _Job, content: Json) -> Receipt:
        try:
            arrival = await asyncio.to_thread(parse_arrival, content)
            if arrival.lost is not None:
                return await spread_loss(self._register, job.filing, job.source, arrival)
            if job.mode == "fetch":
                arrival = replace(arrival, exported_at=time.time())
            if arrival.is_delta or arrival.shared:
                # These find charts by their clues, which one from before an upgrade may still lack.
                await self._pairer.index_earlier_charts()
            if arrival.says_who:
                receipt = await self._take_record(job, arrival)
            elif arrival.owner:
                receipt = await self._change(job, await self._owner(job, arrival), arrival)
            else:
                return _as_one(await self._share(job, arrival) + await self._delete(job, arrival))
            others = _as_one(await self._share(job, arrival))
            said = [f"The rest is stored, but: {others.why}."] if others.why else []
            if others.changes and others.changes.added + others.changes.updated:
                said.append(SHARED_TOO)
            return receipt.model_copy(update={"notices": (*receipt.notices, *said)})
        except InputError as error:
            return Receipt(outcome="rejected", why=str(error))
        except Erased:
            # With its key gone, the import has ended and this attempt is a straggler.
            await self._service.keys.get(self._pool, job.filing.run_id)
            return Receipt(outcome="rejected", why="the patient was erased during the import")

    async def _take_record(self, job: _Job, arrival: Arrival) -> Receipt:
        register, record = self._register, arrival.record
        async with register.locked(register.hide_id(record.source_id)) as connection:
            chart = await job.filing.chart_for_import(connection, record, job.source)
            receipt, chart, stored, new = await self._merge(connection, job, chart, arrival)
        notices = [*receipt.notices, *await self._refile(job, chart, arrival, new)]
        if receipt.outcome == "imported" and stored.patient:
            if await self._pairer.follow_links(job.filing, chart, stored):
                notices.append(FOLLOWED_LINK)
            elif await self._awaits_successor(job, chart, stored):
                notices.append(NO_SUCCESSOR)
        if receipt.outcome == "imported":
            await self._pairer.flag(chart, stored)
        born = person_in(record).get("birthDate")
        if born not in (None, "") and not _is_birth_date(born):
            notices.append(UNREADABLE_BIRTH_DATE)
        return await self._signed(receipt.model_copy(update={"notices": tuple(notices)}), chart)

    async def _awaits_successor(self, job: _Job, chart: Chart, record: PatientRecord) -> bool:
        if not awaits_successor([record]):
            return False
        charts = await self._register.charts(self._pool, "patient_id", chart.patient_id)
        return awaits_successor(await job.filing.records([c for c in charts if c.imported_by]))

    async def _owner(self, job: _Job, arrival: Arrival) -> Chart:
        found: list[Chart] = []
        for address in arrival.owner:
            hidden = self._register.hide_clues("address", [address])
            found = found or await self._register.charts(self._pool, "clues", hidden)
        if not found:
            why = "their patient is not in the input, and isn't imported"
            raise InputError(f"left out {_counted(arrival.record.resources)}: {why}")
        (chart,) = _of_source(
            found, job.source, f"left out {_counted(arrival.record.resources)}: their patient's id"
        )
        return chart

    async def _share(self, job: _Job, arrival: Arrival) -> list[Receipt]:
        """Gives what belongs to nobody, such as a Medication, to the charts that refer to it."""
        behind: dict[int, Chart] = {}
        receipts, unwanted = [], []
        ingredients = {at for each in arrival.shared for _, found in each.links() for at in found}
        for entry in arrival.shared:
            found = await self._register.referring(entry, job.source, is_behind=True)
            level = await self._register.referring(entry, job.source, is_behind=False, most=1)
            if job.source and level:
                found = [each for each in found if each.source]
            what = f"left out a {entry.type}: its id"
            try:
                own = _of_source(found + level, job.source, what, many=True) if found else []
                behind |= {each.id: each for each in own if each in found}
            except InputError as error:
                receipts.append(Receipt(outcome="rejected", why=str(error)))
            if not (found or level) and ingredients.isdisjoint(entry.addresses()):
                unwanted.append(entry)
        for chart in behind.values():
            (held,) = await job.filing.records([chart])
            part = Arrival(referred_to(held, arrival.shared), (), True, arrival.exported_at)
            try:
                receipts.append(await self._change(job, chart, part))
            except InputError as error:
                receipts.append(Receipt(outcome="rejected", why=str(error)))
        if unwanted:
            counted = _counted(each.key for each in unwanted)
            why = f"left out {counted} that no imported record refers to"
            # An export may well hold the whole formulary.
            is_usual = arrival.exported_at and all(each.type != "Binary" for each in unwanted)
            notice = Receipt(outcome="unchanged", notices=(f"It {why}.",))
            receipts.append(notice if is_usual else Receipt(outcome="rejected", why=why))
        return receipts

    async def _refile(
        self, job: _Job, chart: Chart, arrival: Arrival, keys: Sequence[str]
    ) -> list[str]:
        """Of two patients who hold one resource, the earlier owner keeps it only as a lead."""
        register, resources = self._register, arrival.record.resources
        keys = [k for k in keys if "id" in resources[k] and type_of(k) not in {*SHARED, "Patient"}]
        others = await register.others_holding(chart, keys, _MOST_FORMER_OWNERS + 1) if keys else []
        if len(others) > _MOST_FORMER_OWNERS:
            return []
        notices = []
        for other, held in zip(others, await job.filing.records(others), strict=True):
            secret = await self._service.keys.get(self._pool, other.patient_id)
            history = register.history(other, secret)
            for key in keys:
                moved = has_moved(key, arrival, held, history, has_source=bool(chart.source))
                if moved is None:
                    continue
                arrived_at = arrival.exported_at or last_updated(resources[key])
                at = arrived_at if moved else written_at(held, history, key) or None
                former = other if moved else chart
                await self._change(job, former, Arrival(_NOTHING, (), True, at, refiled=(key,)))
                notices.append(
                    f"The source has moved a {type_of(key)} from {former.patient_id} to another"
                    " patient. The first keeps it only as a lead."
                )
        return [*dict.fromkeys(notices)]

    async def _delete(self, job: _Job, arrival: Arrival) -> list[Receipt]:
        """A deletion names no patient, so those of one item may reach several."""
        by_chart: dict[Chart, list[str]] = {}
        unknown = []
        for key in arrival.deleted:
            hidden = self._register.hide_clues("resource", [key])
            found = await self._register.charts(self._pool, "holds", hidden)
            if job.source:
                found = [each for each in found if each.source in (job.source, None)]
            if found:
                what = f"the id of a deleted {type_of(key)}"
                for chart in _of_source(found, job.source, what, many=type_of(key) in SHARED):
                    by_chart.setdefault(chart, []).append(key)
            if not found or type_of(key) in SHARED:
                unknown.append(key)
        if unknown and arrival.exported_at:
            await self._register.note_deletions(job.source, unknown, arrival.exported_at)
        return [
            await self._change(job, chart, replace(arrival, deleted=tuple(keys)))
            for chart, keys in by_chart.items()
        ]

    async def _change(self, job: _Job, chart: Chart, arrival: Arrival) -> Receipt:
        async with self._register.locked(chart.source_key) as connection:
            # It was found before the lock was taken.
            found = await self._register.charts(connection, "chart_id", chart.id)
            if not found:
                raise Erased
            receipt, chart, _, new = await self._merge(connection, job, found[0], arrival)
        notices = (*receipt.notices, *await self._refile(job, chart, arrival, new))
        return await self._signed(receipt.model_copy(update={"notices": notices}), chart)

    async def _merge(
        self, connection: Connection, job: _Job, chart: Chart, arrival: Arrival
    ) -> tuple[Receipt, Chart, PatientRecord, list[str]]:
        """Also gives the keys of what may have been another patient's until now."""
        register, run_id = self._register, job.filing.run_id
        key = await register.lock_patient(connection, chart.patient_id)
        (held,) = await job.filing.records([chart]) if chart.imported_by else (None,)
        history = register.history(chart, key)
        result = await asyncio.to_thread(merged, held, history, arrival, job.mode)
        before = held.resources if held else {}
        added = result.record.resources.keys() - before.keys()
        if added and (
            early := await register.deletions(connection, job.source or chart.source, added)
        ):
            result = less_deleted(result, early)
            if held and result.record.model_copy(update={"aliases": held.aliases}) == held:
                result = replace(result, record=held)
        if held and (lost := _only_lost(held, result.record)):
            why = f"the source failed to give {', '.join(lost)}, so the earlier record is kept"
            return Receipt(outcome="rejected", why=why), chart, held, []
        if result.history != history or job.source not in (None, chart.source):
            await register.set_history(connection, chart, key, job.source, result.history)
        if result.record is not held:
            await job.filing.set_chart(connection, key, chart, result.record)
            chart = replace(chart, imported_by=run_id)
        # A retried import reports what its first attempt did.
        is_retried = chart.imported_by == run_id and str(chart.id) not in job.seen
        job.seen.add(str(chart.id))
        receipt = Receipt(
            outcome="imported" if result.record is not held or is_retried else "unchanged",
            unavailable=arrival.record.unavailable,
            changes=None if result.changes == Changes() else result.changes,
            notices=result.notices,
        )
        # A first whole record is passed over, so that a large import doesn't search for every key.
        doubted = arrival.record.resources if arrival.is_delta else added if held else ()
        kept = result.record.resources.keys() - {*result.record.unconfirmed}
        new = [each for each in doubted if each in kept and each in arrival.record.resources]
        return receipt, replace(chart, source=job.source or chart.source), result.record, new

    async def _signed(self, receipt: Receipt, chart: Chart) -> Receipt:
        """With whom it is about, now that links have been followed."""
        patient_id = await self._register.survivor(self._pool, chart.patient_id)
        current = await self._register.current(chart.patient_id)
        if not (patient_id and current):
            raise Erased
        pairs = await self._register.pairs(self._pool, patient_id)
        duplicates = tuple(other for other, why in pairs.items() if why)
        label = None if receipt.outcome == "rejected" else current["patient_label"]
        notices = (*_in_words(receipt.changes or Changes()), *receipt.notices)
        if duplicates:
            notices += (
                f"This patient, {patient_id}, is likely the same as {', '.join(duplicates[:5])}.",
            )
        fields = {"id": patient_id, "label": label, "notices": notices}
        return receipt.model_copy(update=fields | {"likely_duplicates": duplicates})


def _as_one(receipts: Sequence[Receipt]) -> Receipt:
    """Of an item that reached any number of patients. It is rejected if any part of it was."""
    if len(receipts) == 1:
        return receipts[0]
    changes = sum((Counter(dict(each.changes or ())) for each in receipts), Counter[str]())
    why = "; ".join(dict.fromkeys(each.why for each in receipts if each.why))
    is_new = any(each.outcome == "imported" for each in receipts)
    return Receipt(
        outcome="rejected" if why else "imported" if is_new else "unchanged",
        why=why or None,
        changes=Changes(**changes),
        notices=tuple(dict.fromkeys(notice for each in receipts for notice in each.notices)),
    )


def _in_words(changes: Changes) -> Iterator[str]:
    def resources(count: int) -> str:
        return f"{count:,} stored resource{'s' * (count != 1)}"

    if changes.lacking:
        yield (
            f"It lacks {resources(changes.lacking)}, kept as leads for a person to check."
            " Replace the record if the source no longer has them."
        )
    if changes.older:
        yield f"It is older than {resources(changes.older)}, which it left unchanged."


def _of_source(
    found: list[Chart], source: str | None, what: str, *, many: bool = False
) -> list[Chart]:
    """What has only an id to go by must come from the source that the id belongs to."""
    own = [each for each in found if each.source == source]
    if not own and source is None:
        raise InputError(f"{what} was imported under a source's name; give that name")
    if not own:
        raise InputError(f"{what} wasn't imported from this source; import its whole record first")
    if len(own if source else found) > 1 and not (many and source):
        raise InputError(
            f"{what} belongs to several patients; import whole records under their source's name,"
            " and then this under the same"
        )
    return own


def _only_lost(held: PatientRecord, record: PatientRecord) -> list[str]:
    """One bad night at the source that brings nothing new must not outdate people's work."""
    is_same = record.resources == held.resources and record.unconfirmed == held.unconfirmed
    return sorted({*record.unavailable} - {*held.unavailable}) if is_same else []


def _counted(keys: Iterable[str]) -> str:
    types = Counter(map(type_of, keys))
    return ", ".join(f"{count} {name}" for name, count in types.most_common()) or "a warning"


def _is_birth_date(written: object) -> bool:
    moment = read_moment(written)
    return moment is not None and moment.earliest.timestamp() < time.time() + 86_400

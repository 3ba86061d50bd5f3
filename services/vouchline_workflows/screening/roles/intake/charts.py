"""Finds the chart that a record belongs in, and keeps each patient's record level with theirs."""

import asyncio
from collections.abc import Sequence

import orjson

from vouchline_clinical.labels import label_of
from vouchline_clinical.records import PatientRecord
from vouchline_contracts.model import Model
from vouchline_contracts.runs import References
from vouchline_contracts.tools import WRITE_ARTIFACTS, Digests, Documents
from vouchline_sdk.roles import Attempt, Service
from vouchline_sdk.storage import Connection, Erased, Key, Sealed, expect, seal, store
from vouchline_workflows.screening.roles.intake.combining import Part, combined
from vouchline_workflows.screening.roles.intake.identity import (
    continues,
    is_enough_across_sources,
    same_person,
    telling_traits,
)
from vouchline_workflows.screening.roles.intake.store import Chart, Register
from vouchline_workflows.screening.tools import READ_CHARTS

# Of the charts with one id, as from many folders that each hold a "note.txt".
_MOST_COMPARED = 20


class Filing:
    """The work of one attempt. A method that takes a connection needs it `Register.locked`."""

    def __init__(self, service: Service, register: Register, attempt: Attempt) -> None:
        self._artifacts = service.artifacts
        self._register = register
        self._attempt = attempt
        self.run_id = attempt.run_id

    async def chart_for_import(
        self, connection: Connection, record: PatientRecord, source: str | None
    ) -> Chart:
        """Raises `Erased` for a patient who was erased after this run was asked for."""
        found = await self._matches(connection, record, source, is_import=True)
        imported = [each for each in found if each.imported_by]
        if own := [each for each in imported if each.source == source]:
            return own[0]
        # A chart whose source nobody named is taken to be this source's, and the reverse.
        unnamed = [each for each in imported if None in (source, each.source)]
        if len(unnamed) == 1:
            return unnamed[0]
        if len(patients := {each.patient_id for each in imported}) == 1:
            return await self._register.add_chart(connection, record, patients.pop())
        only_screened = next((each for each in found if not each.imported_by), None)
        return only_screened or await self._register.add_chart(connection, record, None)

    async def file_request(self, record: PatientRecord, *, keep: bool) -> tuple[Chart, References]:
        """Ties the run to the patient whose record came with it. Nothing imported changes."""
        register = self._register
        async with register.locked(register.hide_id(record.source_id)) as connection:
            chart = await self._chart_for_request(connection, record)
            key = await register.lock_patient(connection, chart.patient_id)
            await register.claim(connection, self.run_id, chart.patient_id)
            if not keep:
                return chart, {}
            stored = await self._write_record(connection, key, record)
            if not chart.imported_by:
                await register.set_chart(connection, chart, record, stored["record"], None)
                await register.set_record(
                    connection, key.id, record, stored, None, [record.source_id]
                )
            self._attempt.key = key
            return chart, stored

    async def _chart_for_request(self, connection: Connection, record: PatientRecord) -> Chart:
        register = self._register
        # An earlier attempt has settled it, or the run repeats one of this patient's.
        if owner := await register.owner(connection, self.run_id):
            own = await register.charts(connection, "patient_id", owner)
            source_key = register.hide_id(record.source_id)
            if chart := next((each for each in own if each.source_key == source_key), None):
                return chart
        found = await self._matches(connection, record, None, is_import=False)
        imported = [each for each in found if each.imported_by]
        if len({each.patient_id for each in imported}) == 1:
            return imported[0]
        only_screened = next((each for each in found if not each.imported_by), None)
        return only_screened or await register.add_chart(connection, record, None)

    async def _matches(
        self, connection: Connection, record: PatientRecord, source: str | None, *, is_import: bool
    ) -> list[Chart]:
        """The charts with this id that something more shows to be this person's, surest first."""
        register = self._register
        if await register.is_erased(connection, record, self.run_id):
            raise Erased
        traits = register.hide_traits(record)
        telling = {register.hide_trait(name): name for name in telling_traits(record)}
        note, is_note = register.hide_trait("note"), record.note is not None
        found, doubtful = [], []
        for chart in await register.charts(
            connection, "source_key", register.hide_id(record.source_id)
        ):
            known = orjson.loads(chart.traits)
            if (note in known) != is_note or not (is_note or same_person(known, traits)):
                continue
            agreeing = {name for each, name in telling.items() if known.get(each) == traits[each]}
            if source and chart.source:
                is_match = source == chart.source or is_enough_across_sources(agreeing)
            elif not (is_match := bool(agreeing)) and chart.record:
                doubtful.append(chart)
            if is_match:
                found.append((known != traits, chart))
        if found:
            return [chart for _, chart in sorted(found, key=lambda each: each[0])]
        doubtful = doubtful[-_MOST_COMPARED:]
        return [
            chart
            for chart, held in zip(doubtful, await self.records(doubtful), strict=True)
            # An import may repeat a bare Patient, since that changes nothing. A request may not.
            if continues(record, held) or (is_import and _adds_nothing(record, held))
        ]

    async def records(self, charts: Sequence[Chart]) -> list[PatientRecord]:
        async def read(wanted: Digests) -> Documents:
            found = await self._artifacts.get_many(PatientRecord, wanted.digests)
            return Documents(documents=tuple(found))

        if not charts:
            return []
        wanted = Digests(digests=tuple(chart.record or "" for chart in charts))
        found = await self._attempt.tools.call(READ_CHARTS, read, wanted)
        return [expect(PatientRecord, each) for each in found.documents]

    async def set_chart(
        self, connection: Connection, key: Key, chart: Chart, record: PatientRecord
    ) -> None:
        stored = await self._write_record(connection, key, record)
        await self._register.set_chart(connection, chart, record, stored["record"], self.run_id)
        await self.recombine(connection, key, (chart.id, record, stored))

    async def recombine(
        self,
        connection: Connection,
        key: Key,
        fresh: tuple[int, PatientRecord, References] | None = None,
    ) -> None:
        """`fresh` is a chart that this transaction wrote, and no other can read yet."""
        charts = await self._register.charts(connection, "patient_id", key.id)
        charts = [each for each in charts if each.imported_by]
        if not charts:
            return
        others = [each for each in charts if not fresh or each.id != fresh[0]]
        records = dict(zip((each.id for each in others), await self.records(others), strict=True))
        records |= {fresh[0]: fresh[1]} if fresh else {}
        parts = [Part(records[each.id], each.source, each.changed_at) for each in charts]
        record = await asyncio.to_thread(combined, parts) if others else combined(parts)
        is_written = fresh and record is fresh[1]
        stored = (
            fresh[2] if fresh and is_written else await self._write_record(connection, key, record)
        )
        source_ids = [each.source_id for each in records.values()]
        await self._register.set_record(connection, key.id, record, stored, self.run_id, source_ids)

    async def _write_record(
        self, connection: Connection, key: Key, record: PatientRecord
    ) -> References:
        """In the transaction, since a new patient's key is not to be seen outside it."""

        def seal_all(documents: Sequence[Model]) -> list[Sealed]:
            return [seal(each, key) for each in documents]

        async def write(given: Documents) -> Digests:
            sealed = await asyncio.to_thread(seal_all, given.documents)
            await store(connection, sealed)
            return Digests(digests=tuple(each.digest for each in sealed))

        documents = Documents(documents=(record, label_of(key.id, record)))
        written = await self._attempt.tools.call(WRITE_ARTIFACTS, write, documents)
        return dict(zip(("record", "patient_label"), written.digests, strict=True))


def _adds_nothing(record: PatientRecord, held: PatientRecord) -> bool:
    same = (held.resources.get(key) == each for key, each in record.resources.items())
    return record.note is None and all(same)

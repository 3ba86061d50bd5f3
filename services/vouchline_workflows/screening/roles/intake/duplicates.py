"""Flags patients who may be one person, and merges those whom a person or their source says are."""

import orjson

from vouchline_clinical.inputs.identity import linked_ids
from vouchline_clinical.inputs.patients import identity_traits
from vouchline_clinical.labels import person_in
from vouchline_clinical.records import PatientRecord
from vouchline_sdk.roles import Attempt, Done, Service, StepFailure
from vouchline_sdk.storage import Connection, retry_while_unavailable
from vouchline_workflows.screening.models.artifacts import Pairing
from vouchline_workflows.screening.roles.intake.charts import Filing
from vouchline_workflows.screening.roles.intake.identity import (
    clues,
    replaces,
    same_person,
    telling_traits,
)
from vouchline_workflows.screening.roles.intake.store import Chart, Register

# For each reason. A number that many share is a placeholder, and would pair them all.
_MOST_FLAGGED = 5
_BATCH = 20


class Pairer:
    def __init__(self, service: Service, register: Register) -> None:
        self._service = service
        self._register = register

    async def pair_patients(self, attempt: Attempt) -> Done:
        pairing = await attempt.read(Pairing)
        async with self._register.locked(None) as connection:
            one = await self._register.survivor(connection, pairing.patient_id)
            other = await self._register.survivor(connection, pairing.other_id)
            if one is None or other is None:
                raise StepFailure("unknown_patient", retryable=False)
            if one != other and pairing.same:
                filing = Filing(self._service, self._register, attempt)
                await self._merge(connection, filing, one, other)
            elif one != other:
                await self._register.keep_apart(connection, one, other)
        return Done()

    async def flag(self, chart: Chart, record: PatientRecord) -> None:
        """Call it once the chart is committed, so that of two at once, one sees the other."""
        register, note = self._register, self._register.hide_trait("note")
        traits = {name: each for name, each in register.hide_traits(record).items() if name != note}
        async with register.locked(chart.source_key) as connection:
            found: dict[str, str] = {}
            for other in await register.charts(connection, "source_key", chart.source_key):
                known = orjson.loads(other.traits)
                if chart.source and other.source:
                    # Between two named sources, the id alone is no reason.
                    shared = [each for each in known.items() & traits.items() if each[0] != "sex"]
                    is_likely = chart.source == other.source or (
                        shared and same_person(known, traits)
                    )
                else:
                    is_likely = same_person(known, traits)
                if is_likely and (chart.imported_by or other.imported_by) and other.id != chart.id:
                    found[other.patient_id] = "id"
            found = dict([*found.items()][-_MOST_FLAGGED:])
            for why, text in reversed([*clues(record)]):
                hidden = register.hide_clues(why, [text])
                others = await register.charts(connection, "clues", hidden, _MOST_FLAGGED + 1)
                found |= {other.patient_id: why for other in others}
            if found.keys() - {chart.patient_id}:
                await register.flag(connection, chart.patient_id, found)

    async def follow_links(self, filing: Filing, chart: Chart, record: PatientRecord) -> bool:
        """Merges a patient into the one that their source replaced them by. True if it did."""
        register, pool, person = self._register, self._service.pool, person_in(record)
        naming = [
            each
            for kind in ("replaces", "replaced-by")
            for each in register.hide_clues(kind, [record.source_id])
        ]
        linked = await register.charts(pool, "clues", naming)
        for source_id in linked_ids(person, "replaces") | linked_ids(person, "replaced-by"):
            linked += await register.charts(pool, "source_key", register.hide_id(source_id))
        linked = [
            each
            for each in {each.id: each for each in linked}.values()
            if each.imported_by and each.patient_id != chart.patient_id
            if each.source == chart.source or None in (each.source, chart.source)
        ]
        has_merged = False
        for other, held in zip(linked, await filing.records(linked), strict=True):
            async with register.locked(None) as connection:
                own = await register.survivor(connection, chart.patient_id)
                theirs = await register.survivor(connection, other.patient_id)
                if not own or not theirs or own == theirs or held.patient is None:
                    continue
                if (await register.pairs(connection, own)).get(theirs, "") is None:
                    continue
                is_only = sum(each.source_key == other.source_key for each in linked) == 1
                if is_only and _is_sure(chart, record, other, held):
                    old, new = (own, theirs) if replaces(held, record) else (theirs, own)
                    await self._merge(connection, filing, old, new)
                    has_merged = True
                else:
                    await register.flag(connection, own, {theirs: "linked"})
        return has_merged

    async def index_earlier_charts(self) -> None:
        """Those stored before charts had clues. Only intake can read what they are made of."""
        while await retry_while_unavailable(self._index_some):
            continue

    async def _index_some(self) -> bool:
        charts = await self._register.unindexed(_BATCH)
        present = await self._service.artifacts.present(chart.record for chart in charts)
        for chart in charts:
            # It may have been erased meanwhile.
            record = present.get(PatientRecord, chart.record) or PatientRecord(source_id="")
            async with self._register.locked(chart.source_key) as connection:
                await self._register.set_clues(connection, chart, record)
            await self.flag(chart, record)
        return bool(charts)

    async def _merge(self, connection: Connection, filing: Filing, one: str, into: str) -> None:
        await self._register.merge(connection, one, into)
        await filing.recombine(connection, await self._register.lock_patient(connection, into))


def _is_sure(chart: Chart, record: PatientRecord, other: Chart, held: PatientRecord) -> bool:
    """A link names only an id, so the two must be known to come from one source, or agree."""
    if chart.source is not None and chart.source == other.source:
        return True
    # Two records of one person differ in their numbers: that is why there were two.
    one, two = (
        {name: value for name, value in identity_traits(each).items() if ":" not in name}
        for each in (record, held)
    )
    agree = telling_traits(record).items() & telling_traits(held).items()
    return same_person(one, two) and (bool(agree) or chart.imported_by == other.imported_by)

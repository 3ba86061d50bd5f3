"""The register of patients. It holds keyed hashes and digests; all else is in artifacts."""

import hashlib
import re
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal
from uuid import uuid4

import orjson
import zstandard

from vouchline_clinical.fhir.wards import current_wards, ward_months
from vouchline_clinical.inputs.fhir_entries import SHARED, Entry
from vouchline_clinical.inputs.identity import linked_ids
from vouchline_clinical.inputs.patients import identity_traits
from vouchline_clinical.keyed_hashes import hide_search_terms, hide_ward
from vouchline_clinical.labels import person_in
from vouchline_clinical.names import search_terms
from vouchline_clinical.records import PatientRecord
from vouchline_contracts.model import content_digest
from vouchline_contracts.runs import References
from vouchline_sdk.storage import Connection, Key, KeyRing, Pool, load_queries
from vouchline_workflows.screening.models.artifacts import Erasure
from vouchline_workflows.screening.roles.intake.history import History
from vouchline_workflows.screening.roles.intake.identity import addresses, clues, same_person

SQL = load_queries(__file__)
# Invented people need no disguise, and a fixed id lets the README name one.
_BUILT_IN_ID = re.compile(r"synthetic-[a-z0-9-]{1,60}")
Lookup = Literal["chart_id", "patient_id", "source_key", "clues", "holds"]


@dataclass(frozen=True)
class Chart:
    """What one source holds on a patient under one id."""

    id: int
    patient_id: str
    source: str | None
    source_key: str
    traits: str
    record: str | None = None
    history: bytes | None = None
    imported_by: str | None = None
    changed_at: datetime = datetime.min.replace(tzinfo=UTC)


class Register:
    def __init__(self, pool: Pool, keys: KeyRing) -> None:
        self._pool = pool
        self._keys = keys

    @asynccontextmanager
    async def locked(self, source_key: str | None) -> AsyncIterator[Connection]:
        """A transaction that has the charts with this id to itself, or else the whole register."""
        async with self._pool.acquire() as connection, connection.transaction():
            lock = (SQL["lock_source"], source_key) if source_key else (SQL["lock_register"],)
            await connection.execute(*lock)
            yield connection

    def hide_source(self, name: str | None) -> str | None:
        plain = " ".join((name or "").casefold().split()).rstrip("/")
        return self._keys.master.digest("source", plain.encode())[:32] if plain else None

    def hide_id(self, source_id: str) -> str:
        return self._keys.master.digest("source id", source_id.encode())

    def hide_trait(self, name: str) -> str:
        return name if name == "sex" else self._keys.master.digest("trait", name.encode())[:16]

    def hide_traits(self, record: PatientRecord) -> dict[str, str]:
        source_key, hide = self.hide_id(record.source_id), self._keys.master.digest
        return {
            self.hide_trait(name): hide("trait", f"{source_key} {name} {value}".encode())[:16]
            for name, value in identity_traits(record).items()
        }

    def hide_clues(self, kind: str, texts: Iterable[str]) -> list[int]:
        hashes = (
            hashlib.blake2b(f"{kind} {text}".encode(), key=self._clue_key, digest_size=8)
            for text in texts
        )
        return sorted({int.from_bytes(each.digest(), signed=True) for each in hashes})

    @cached_property
    def _clue_key(self) -> bytes:
        return bytes.fromhex(self._keys.master.digest("clues", b""))

    async def charts(
        self, database: Connection | Pool, by: Lookup, value: object, most: int | None = None
    ) -> list[Chart]:
        """Those that have the value, or any of a list of clues. The oldest first."""
        condition = f"{by} && $1" if isinstance(value, list) else f"{by} = $1"
        query = SQL["charts"].format(condition=condition, limit=f"LIMIT {most}" if most else "")
        return [Chart(*row) for row in await database.fetch(query, value)]

    async def referring(
        self, entry: Entry, source: str | None, *, is_behind: bool, most: int | None = None
    ) -> list[Chart]:
        """The charts that link to a shared resource, and lack this version or else have it."""
        condition = "holds && $1 AND (holds @> $2) <> $3 AND coalesce(source = $4, true)"
        query = SQL["charts"].format(condition=condition, limit=f"LIMIT {most}" if most else "")
        links = self.hide_clues("link", entry.addresses())
        version = self.hide_clues("version", [content_digest(entry.resource)])
        return [
            Chart(*row) for row in await self._pool.fetch(query, links, version, is_behind, source)
        ]

    async def others_holding(self, chart: Chart, keys: Iterable[str], most: int) -> list[Chart]:
        """Other patients' charts from the same source."""
        condition = "holds && $1 AND source IS NOT DISTINCT FROM $2 AND patient_id <> $3"
        query = SQL["charts"].format(condition=condition, limit=f"LIMIT {most}")
        hidden = self.hide_clues("resource", keys)
        return [
            Chart(*row)
            for row in await self._pool.fetch(query, hidden, chart.source, chart.patient_id)
        ]

    async def note_deletions(self, source: str | None, keys: Iterable[str], at: float) -> None:
        hidden = self.hide_clues("resource", keys)
        await self._pool.execute(SQL["note_deletions"], source or "", hidden, at)

    async def deletions(
        self, connection: Connection, source: str | None, keys: Iterable[str]
    ) -> dict[str, float]:
        """When the source deleted any of these, while no chart held it."""
        if not await connection.fetchval(SQL["has_deletions"], source or ""):
            return {}
        hidden = {self.hide_clues("resource", [key])[0]: key for key in keys}
        rows = await connection.fetch(SQL["deletions"], source or "", [*hidden])
        return {hidden[resource]: at for resource, at in rows}

    async def note_damaged(self, source: str | None, exported_at: float) -> None:
        await self._pool.execute(SQL["note_damaged"], source or "", exported_at)

    async def was_damaged(self, source: str | None, exported_at: float | None) -> bool:
        return bool(await self._pool.fetchval(SQL["was_damaged"], source or "", exported_at))

    async def imported_from(self, source: str | None) -> dict[int, str]:
        """The source key of each chart, by its id."""
        return dict(map(tuple, await self._pool.fetch(SQL["imported_from"], source)))

    async def unindexed(self, most: int) -> list[Chart]:
        condition = "clues IS NULL AND record IS NOT NULL"
        query = SQL["charts"].format(condition=condition, limit=f"LIMIT {most}")
        return [Chart(*row) for row in await self._pool.fetch(query)]

    async def add_chart(
        self, connection: Connection, record: PatientRecord, patient_id: str | None
    ) -> Chart:
        """With no patient, adds one too."""
        if patient_id is None:
            patient_id = record.source_id
            is_built_in = record.synthetic and _BUILT_IN_ID.fullmatch(patient_id)
            if not is_built_in or await connection.fetchval(SQL["is_taken"], patient_id):
                patient_id = f"p{uuid4().hex}"
            await self._keys.add(connection, self._keys.generate(patient_id))
            await connection.execute(SQL["add_patient"], patient_id)
        identity = self.hide_id(record.source_id), orjson.dumps(self.hide_traits(record)).decode()
        chart_id = await connection.fetchval(SQL["add_chart"], patient_id, *identity)
        return Chart(chart_id, patient_id, None, *identity)

    async def lock_patient(self, connection: Connection, patient_id: str) -> Key:
        await connection.execute(SQL["lock_patient"], patient_id)
        return await self._keys.get(connection, patient_id)

    async def set_chart(
        self,
        connection: Connection,
        chart: Chart,
        record: PatientRecord,
        digest: str,
        run: str | None,
    ) -> None:
        traits = orjson.dumps(self.hide_traits(record)).decode()
        found_by = self._found_by(record, is_imported=run is not None)
        await connection.execute(SQL["set_chart"], chart.id, digest, traits, run, *found_by)

    async def set_clues(self, connection: Connection, chart: Chart, record: PatientRecord) -> None:
        found_by = self._found_by(record, is_imported=chart.imported_by is not None)
        await connection.execute(SQL["set_clues"], chart.id, *found_by)

    def _found_by(self, record: PatientRecord, *, is_imported: bool) -> tuple[list[int], list[int]]:
        found = [each for kind, text in clues(record) for each in self.hide_clues(kind, [text])]
        if not is_imported:
            return found, []
        found += self.hide_clues("address", addresses(record))
        for kind in ("replaces", "replaced-by"):
            found += self.hide_clues(kind, linked_ids(person_in(record), kind))
        entries = {key: Entry(each) for key, each in record.resources.items()}
        links = {at for each in entries.values() for _, lookups in each.links() for at in lookups}
        shared = (each for key, each in entries.items() if each.type in SHARED and key == each.key)
        versions = (content_digest(each.resource) for each in shared)
        holds = self.hide_clues("resource", record.resources) + self.hide_clues("link", links)
        return found, holds + self.hide_clues("version", versions)

    @staticmethod
    def history(chart: Chart, key: Key) -> History:
        if chart.history is None:
            return History()
        return History.model_validate_json(
            zstandard.decompress(key.decrypt(chart.history, "history"))
        )

    @staticmethod
    async def set_history(
        connection: Connection, chart: Chart, key: Key, source: str | None, history: History
    ) -> None:
        sealed = key.encrypt(zstandard.compress(history.model_dump_json().encode()), "history")
        await connection.execute(SQL["set_history"], chart.id, source, sealed)

    async def set_record(
        self,
        connection: Connection,
        patient_id: str,
        record: PatientRecord,
        stored: References,
        import_run: str | None,
        source_ids: Iterable[str],
    ) -> None:
        await connection.execute(
            SQL["set_record"],
            patient_id,
            stored["record"],
            stored["patient_label"],
            record.synthetic,
            import_run,
            [hide_ward(self._keys, ward) for ward in current_wards(record)],
            hide_search_terms(self._keys, search_terms(person_in(record), *source_ids, patient_id)),
            [hide_ward(self._keys, each) for each in ward_months(record)],
        )

    async def merge(self, connection: Connection, patient_id: str, into: str) -> None:
        own, other = await self._keys.get_many(connection, [patient_id, into])
        for chart in await self.charts(connection, "patient_id", patient_id):
            history = chart.history and other.encrypt(
                own.decrypt(chart.history, "history"), "history"
            )
            await connection.execute(SQL["move_chart"], chart.id, into, history)
        await connection.execute(SQL["merge"], patient_id, into)

    @staticmethod
    async def flag(connection: Connection, patient_id: str, others: Mapping[str, str]) -> None:
        await connection.execute(SQL["flag"], patient_id, [*others], [*others.values()])

    @staticmethod
    async def keep_apart(connection: Connection, patient_id: str, other_id: str) -> None:
        await connection.execute(SQL["keep_apart"], patient_id, other_id)

    @staticmethod
    async def pairs(database: Connection | Pool, patient_id: str) -> dict[str, str | None]:
        """Why each other patient may be this one. None where a person has said that they aren't."""
        return {row["other"]: row["why"] for row in await database.fetch(SQL["pairs"], patient_id)}

    async def is_erased(
        self, connection: Connection | Pool, record: PatientRecord, run_id: str
    ) -> bool:
        """Whether the run's key is gone, or the run has been told to leave this patient out."""
        erased = await connection.fetchval(SQL["erased"], run_id, self.hide_id(record.source_id))
        traits = self.hide_traits(record) if erased else {}
        return erased is None or any(same_person(orjson.loads(each), traits) for each in erased)

    @staticmethod
    async def owner(connection: Connection, run_id: str) -> str | None:
        patient_id: str | None = await connection.fetchval(SQL["owner"], run_id)
        return patient_id

    async def claim(self, connection: Connection, run_id: str, patient_id: str) -> None:
        """From now on the run is erased with its patient."""
        await self._keys.assign(connection, run_id, patient_id)
        await connection.execute(SQL["forget_erased"], run_id)

    async def erase(self, erasure: Erasure) -> Erasure:
        """With all who were merged with the patient, since their keys belong to the survivor's."""
        async with self.locked(None) as connection:
            patient_id = await self.survivor(connection, erasure.patient_id) or erasure.patient_id
            await connection.execute(SQL["note_erased"], patient_id, erasure.patient_id)
            await connection.execute(SQL["remove"], patient_id)
            await self._keys.destroy(connection, patient_id)
        return erasure

    @staticmethod
    async def survivor(database: Connection | Pool, patient_id: str) -> str | None:
        """The patient, or the one whom they were merged into."""
        found: str | None = await database.fetchval(SQL["survivor"], patient_id)
        return found

    async def current(self, patient_id: str) -> References | None:
        row = await self._pool.fetchrow(SQL["current"], patient_id)
        return {"record": row["record"], "patient_label": row["label"]} if row else None

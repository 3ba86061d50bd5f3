"""Groups resources that are spread over many files by patient, on disk rather than in memory."""

import hashlib
import itertools
import os
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from os.path import abspath, commonprefix
from pathlib import PurePath
from typing import Any, Literal

import orjson
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from vouchline_clinical.inputs import damage
from vouchline_clinical.inputs.arrivals import owner_named
from vouchline_clinical.inputs.charts import Chart, Lookups, sort_by_patient
from vouchline_clinical.inputs.exports import deletion_entries
from vouchline_clinical.inputs.fhir_entries import SHARED, Entry, warnings_of
from vouchline_clinical.inputs.identity import person_of
from vouchline_clinical.inputs.outcomes import LINKING, RECORD_TYPES
from vouchline_clinical.inputs.strays import Cause, Strays, cause_of
from vouchline_clinical.inputs.versions import instant
from vouchline_contracts.model import Json
from vouchline_shared.inputs import limits
from vouchline_shared.inputs.items import Item, Rejection

# Which resources that lack their Patient are changes to an imported one. `evident` leaves out
# those of an export that has patients of its own, and doesn't say that it holds only changes.
Deltas = Literal["none", "evident", "all"]
Folder = tuple[str, ...]

# Of the ownerless resources that make one item.
_MOST_SHARED, _MOST_SHARED_BYTES = 500, 2**20
_PLACE = re.compile(r"(?:, [a-z]+ \d+)+$")
_EXPORTED = re.compile(r"(?i)\.(?:ndjson|jsonl)(?:\.\w+)?$")
# Each BLOB is encrypted, or is a keyed hash.
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE body (id INTEGER PRIMARY KEY, entry BLOB);
CREATE TABLE target (body INTEGER PRIMARY KEY, file INTEGER, place TEXT, person BLOB);
CREATE TABLE address (address BLOB, body INTEGER, PRIMARY KEY (address, body)) WITHOUT ROWID;
CREATE TABLE unsorted (body INTEGER PRIMARY KEY, file INTEGER, place TEXT, type TEXT, lookups BLOB);
CREATE TABLE member (person BLOB, body INTEGER, file INTEGER, PRIMARY KEY (person, body))
    WITHOUT ROWID;
CREATE TABLE bundled (address BLOB, file INTEGER, PRIMARY KEY (address, file)) WITHOUT ROWID;
CREATE TABLE absent (person BLOB UNIQUE, file INTEGER, place TEXT);
CREATE TABLE used (body INTEGER PRIMARY KEY);
CREATE TABLE deletion (file INTEGER, place TEXT, addresses BLOB);
"""


@dataclass
class _File:
    name: str
    path: Folder
    # What its bundles say of themselves.
    said: Json = field(default_factory=dict)
    types: set[str] = field(default_factory=set)
    is_damaged: bool = False


class ResourcePool:
    """A reference means the nearest match: in its own file, else its folder, else further out.

    The search ends at the first folder that holds any patient or an export's manifest, so two
    exports side by side never lend each other one.
    """

    def __init__(self, deltas: Deltas) -> None:
        # SQLite keeps a nameless database in a private, already unlinked temporary file.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(_SCHEMA)
        # The keys are in memory only, so what a crash leaves on the disk can't be read.
        self._cipher, self._hash_key = AESGCM(os.urandom(32)), os.urandom(32)
        self._nonces = itertools.count()
        self._deltas = deltas
        self._numbers: dict[str, int] = {}
        self._files: list[_File] = []
        self._folders_with_patients: set[Folder] = set()
        self._exports: dict[Folder, Json] = {}
        self._strays = Strays()
        # By file, then by the folder it speaks for: types that a warning about nobody leaves open.
        self._lacking: dict[int, set[str]] = defaultdict(set)
        self._lacking_in: dict[Folder, set[str]] = defaultdict(set)
        # Likewise, the types of what was left out or is damaged, and may be anybody's.
        self._unattributed: dict[int, set[str]] = defaultdict(set)
        self._unattributed_in: dict[Folder, set[str]] = defaultdict(set)
        # The files that lost a part of unknown patients, and the last damaged line that didn't.
        self._lost_in: set[int] = set()
        self._told_of: str | None = None
        self._folders_with_changes: set[Folder] = set()
        self._nearest = lru_cache(maxsize=50_000)(self._search)

    def close(self) -> None:
        self._database.close()

    def add(self, file: str, where: str, entries: Sequence[Entry], said: Json) -> None:
        """Takes the entries of one document or line."""
        number, place = self._number(file), where.removeprefix(file)
        self._files[number].said |= said
        self._files[number].types.update(entry.type for entry in entries if entry.type)
        for entry in entries:
            if entry.type in SHARED:
                self._add_target(entry, number, place, None)
        charts, others = sort_by_patient([each for each in entries if each.type not in SHARED])
        for chart in charts:
            self._add_chart(chart, number, place)
        for entry in others:
            if entry.type and (owner := entry.owner):
                lookups = self._seal(entry.lookups(owner, "Patient"))
                self._insert("unsorted", self._store(entry), number, place, entry.type, lookups)
            else:
                self._strays.add(file, where, entry.type, cause_of(entry))
                self._lacking[number].update(entry.lacking)
                self._unattributed[number] |= {entry.type} & {*RECORD_TYPES}

    def note_damage(self, where: str) -> None:
        """What couldn't be read is taken to be like the rest of its file, or as its name says."""
        file = _PLACE.sub("", where)
        number = self._number(file)
        self._unattributed[number] |= damage.types_in_name(file) & {*RECORD_TYPES}
        self._files[number].is_damaged = True
        if where != self._told_of:
            self._lost_in.add(number)

    def note_damaged_line(self, where: str, line: str) -> None:
        """It may be the only change to a stored patient, whom what is left of it still names."""
        file = _PLACE.sub("", where)
        types = damage.types_in_line(line)
        self._files[self._number(file)].types |= types
        self._told_of = where if damage.names_all_it_lost(line) else None
        owners: list[Json] = [{"reference": each} for each in damage.patients_in_line(line)]
        for entry in warnings_of(types & {*RECORD_TYPES}, owners) if owners else ():
            lookups = self._seal(entry.lookups(entry.owner or {}, "Patient"))
            place = where.removeprefix(file)
            self._insert("unsorted", self._store(entry), self._number(file), place, "", lookups)

    def note_lacking(self, file: str, types: set[str]) -> None:
        self._lacking[self._number(file)] |= types

    def add_deletions(self, file: str, where: str, addresses: Sequence[str], said: Json) -> None:
        if addresses:
            sealed = self._seal([addresses, said])
            self._insert("deletion", self._number(file), where.removeprefix(file), sealed)

    def describe_export(self, file: str, said: Json) -> None:
        """A manifest or a log speaks for its folder, and those below it."""
        self._exports.setdefault(self._files[self._number(file)].path[:-1], {}).update(said)

    def expect_patients_beside(self, file: str, bundled: Sequence[Entry] = ()) -> None:
        """`bundled` are Patients who came in a whole bundle, and so aren't in the pool."""
        number = self._number(file)
        folder = self._files[number].path[:-1]
        self._folders_with_patients.update(folder[:depth] for depth in range(len(folder) + 1))
        for address in (address for patient in bundled for address in patient.addresses()):
            self._insert("bundled", self._hide(address), number)

    def patients(self) -> Iterator[Item | Rejection]:
        self._sort()
        firsts = self._database.execute(
            "SELECT person, file, place, min(body) AS first FROM target"
            " WHERE person IS NOT NULL GROUP BY person ORDER BY first"
        )
        absent = self._database.execute("SELECT *, rowid FROM absent")
        for person, file, place, _ in itertools.chain(firsts, absent):
            yield self._patient(self._files[file].name + place, person)
        if self._deltas != "none":
            yield from self._unused_shared()
        for file, place, sealed in self._database.execute("SELECT * FROM deletion"):
            where, (addresses, said) = self._files[file].name + place, self._open(sealed)
            if self._deltas == "none":
                yield Rejection(where, "this deletes resources, which only an import can do")
            else:
                yield _changes(where, deletion_entries(addresses), self._said([file]) | said)
        if self._deltas != "none":
            yield from self._closings()
        yield from self._strays.rejections()

    def _closings(self) -> Iterator[Item]:
        """What changes have lost may be of a stored patient whom the rest of them don't name.

        A dated export that has lost nothing says so too, since an earlier copy of it may have.
        """
        lost: dict[str | None, tuple[str, set[str]]] = {}
        for number, file in enumerate(self._files):
            said, export = self._said([number]), self._export(number)
            is_listed = export is not None and self._exports[export].get("delta")
            types = self._lost_from(number, said) | (self._lacking[number] if is_listed else set())
            if types or (is_listed and "exported_at" in said):
                where, before = lost.get(said.get("exported_at"), (file.name, set()))
                lost[said.get("exported_at")] = where if before else file.name, before | types
        for at, (where, types) in lost.items():
            yield Item(where, {"lost": sorted(types)} | ({"exported_at": at} if at else {}))

    def _lost_from(self, number: int, said: Json) -> set[str]:
        file, reach = self._files[number], self._reach(number)
        if number not in self._lost_in:
            return set()
        types = file.types | damage.types_in_name(file.name)
        if not (types or _EXPORTED.search(file.name)):
            return set()
        has_changes = reach in self._folders_with_changes
        if reach in self._folders_with_patients:
            # In a complete export, those whose Patient was lost only look like changes.
            is_change = has_changes and bool(types) and "Patient" not in types
        else:
            is_change = has_changes or self._deltas == "all"
        return damage.left_open_by(types) if is_change or said.get("delta") else set()

    def _unused_shared(self) -> Iterator[Item]:
        """A changed Medication or Binary may come without the stored resource that refers to it."""
        rows = self._database.execute(
            "SELECT file, place, entry FROM target JOIN body ON body.id = target.body"
            " WHERE person IS NULL AND body NOT IN used ORDER BY body"
        )
        for file, group in itertools.groupby(rows, key=lambda row: row[0]):
            said, reach = self._said([file]), self._reach(file)
            is_change = said.get("delta") or reach not in self._folders_with_patients
            parts: list[Json] = []
            where, size = "", 0
            for _, place, sealed in group:
                entry = Entry(*self._open(sealed))
                users = {*LINKING.get(entry.type, LINKING["Medication"])}
                if "id" in entry.resource and (
                    is_change or users.isdisjoint(said.get("types", users))
                ):
                    if parts and (
                        len(parts) == _MOST_SHARED or size + len(sealed) > _MOST_SHARED_BYTES
                    ):
                        yield _changes(where, parts, said)
                        parts, size = [], 0
                    where = where if parts else self._files[file].name + place
                    parts.append(entry.as_json())
                    size += len(sealed)
            if parts:
                yield _changes(where, parts, said)

    def _number(self, file: str) -> int:
        if file not in self._numbers:
            self._numbers[file] = len(self._files)
            self._files.append(_File(file, PurePath(abspath(file)).parts))
        return self._numbers[file]

    def _seal(self, value: object) -> bytes:
        nonce = next(self._nonces).to_bytes(12)
        return nonce + self._cipher.encrypt(nonce, orjson.dumps(value), None)

    def _open(self, sealed: bytes) -> Any:
        return orjson.loads(self._cipher.decrypt(sealed[:12], sealed[12:], None))

    def _hide(self, text: str) -> bytes:
        written = text.encode(errors="replace")
        return hashlib.blake2b(written, key=self._hash_key, digest_size=16).digest()

    def _insert(self, table: str, *row: object) -> int:
        query = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})"
        return self._database.execute(query, row).lastrowid or 0

    def _store(self, entry: Entry) -> int:
        return self._insert("body", None, self._seal([entry.resource, entry.full_url]))

    def _add_target(self, entry: Entry, file: int, place: str, person: bytes | None) -> int:
        body = self._store(entry)
        self._insert("target", body, file, place, person)
        for address in entry.addresses():
            self._insert("address", self._hide(address), body)
        return body

    def _add_chart(self, chart: Chart, file: int, place: str) -> None:
        self.expect_patients_beside(self._files[file].name)
        person = self._hide(f"{person_of(chart.entries[0])} {self._files[file].path[:-1]}")
        for entry in chart.entries:
            is_patient = entry.type == "Patient"
            body = (
                self._add_target(entry, file, place, person) if is_patient else self._store(entry)
            )
            self._insert("member", person, body, file)

    def _sort(self) -> None:
        for file, types in self._lacking.items():
            self._lacking_in[self._reach(file)] |= types
        for body, file, place, kind, sealed in self._database.execute("SELECT * FROM unsorted"):
            lookups = tuple(self._open(sealed))
            people = {person for _, _, person in self._nearest(file, lookups, True)}
            is_change = not people and self._is_a_delta(file, lookups)
            # A damaged line has no type. The export's own patients are all told of it anyway.
            if not (kind or is_change):
                continue
            if is_change:
                self._folders_with_changes.add(self._reach(file))
                folder = self._export(file) or self._files[file].path[:-1]
                # The same id on another server is another person.
                server = lookups[0] if lookups[-1].startswith("*/") else ""
                people = {self._hide(f"{owner_named(lookups)} {server} {folder}")}
                self._insert("absent", *people, file, place)
            if len(people) == 1:
                self._insert("member", *people, body, file)
            else:
                name = self._files[file].name
                cause: Cause = "ambiguous" if people else "absent"
                self._strays.add(name, name + place, kind, cause)
            if self._files[file].is_damaged or len(people) > 1 or not lookups:
                self._unattributed[file] |= {kind} & {*RECORD_TYPES}
        for file, types in self._unattributed.items():
            self._unattributed_in[self._reach(file)] |= types

    def _is_a_delta(self, file: int, lookups: Lookups) -> bool:
        if self._deltas == "none" or not lookups or "Patient" not in lookups[-1]:
            return False
        export, reach = self._export(file), self._reach(file)
        if self._deltas == "all" or reach not in self._folders_with_patients:
            return True
        if (export and self._exports[export].get("since")) or self._files[file].said.get("delta"):
            return True
        query = "SELECT file FROM bundled WHERE address = ?"
        rows = (row for at in lookups for row in self._database.execute(query, (self._hide(at),)))
        return any(self._files[other].path[: len(reach)] == reach for (other,) in rows)

    def _export(self, file: int) -> Folder | None:
        path = self._files[file].path
        return next((path[:n] for n in range(len(path), 0, -1) if path[:n] in self._exports), None)

    def _reach(self, file: int) -> Folder:
        path, export = self._files[file].path, self._export(file)
        folders = (path[:n] for n in range(len(path) - 1, 0, -1))
        return next((f for f in folders if f == export or f in self._folders_with_patients), ())

    def _search(self, file: int, lookups: Lookups, patient: bool) -> list[tuple[int, int, bytes]]:
        path, reach = self._files[file].path, len(self._reach(file))
        for address in lookups:
            rows = self._database.execute(
                "SELECT body, file, person FROM address JOIN target USING (body)"
                " WHERE address = ? AND (person IS NOT NULL) = ?",
                (self._hide(address), patient),
            ).fetchall()
            nearness = [len(commonprefix([path, self._files[row[1]].path])) for row in rows]
            if rows and (best := max(nearness)) >= reach:
                return [row for row, near in zip(rows, nearness, strict=True) if near == best]
        return []

    def _said(self, files: Sequence[int]) -> Json:
        """Of a record from several files: it is as late as the latest, and as partial as any."""
        said = [self._exports.get(self._export(n) or (), {}) | self._files[n].said for n in files]
        times = [each["exported_at"] for each in said if "exported_at" in each]
        latest = {"exported_at": max(times, key=lambda each: instant(each) or 0)} if times else {}
        if all(each.get("types") for each in said):
            latest["types"] = sorted({str(name) for each in said for name in each["types"]})
        deltas = [each for each in said if each.get("delta")]
        if deltas and all(each.get("filtered") and not each.get("since") for each in deltas):
            latest["filtered"] = sorted({str(name) for each in deltas for name in each["filtered"]})
        return latest | ({"delta": True} if deltas else {})

    def _patient(self, where: str, person: bytes) -> Item | Rejection:
        rows = "FROM member JOIN body ON body.id = member.body WHERE person = ?"
        (size,) = self._database.execute(f"SELECT sum(length(entry)) {rows}", (person,)).fetchone()
        if size > limits.RECORD_BYTES:
            return Rejection(where, str(limits.too_large("the record", limits.RECORD_BYTES)))
        files: dict[int, int] = {}

        @cache
        def load(body: int, file: int) -> Entry:
            query = "SELECT entry FROM body WHERE id = ?"
            entry = Entry(*self._open(*self._database.execute(query, (body,)).fetchone()))
            files[id(entry)] = file
            return entry

        def shared(entry: Entry, lookups: Lookups) -> list[Entry]:
            found = self._nearest(files[id(entry)], lookups, False)
            self._database.executemany(
                "INSERT OR IGNORE INTO used VALUES (?)", (r[:1] for r in found)
            )
            return [load(body, file) for body, file, _ in found]

        members = self._database.execute(
            "SELECT body, file FROM member WHERE person = ?", (person,)
        )
        entries = [load(body, file) for body, file in members]
        said = self._said([*{*files.values()}])
        chart = Chart(sorted(entries, key=lambda entry: entry.type != "Patient"))
        chart.add_shared(shared)
        paths = {self._files[file].path for file in files.values()}
        folders = {path[:depth] for path in paths for depth in range(len(path))}
        if lacking := {kind for each in folders for kind in self._lacking_in.get(each, ())}:
            chart.entries += warnings_of(lacking, [])
        strays = {kind for each in folders for kind in self._unattributed_in.get(each, ())}
        chart.unattributed = sorted(strays)
        return Item(where, {"bundle": chart.as_bundle()} | said)


def _changes(where: str, entries: list[Json], said: Json) -> Item:
    return Item(where, {"bundle": {"resourceType": "Bundle", "entry": entries}} | said)

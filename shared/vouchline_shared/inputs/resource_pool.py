"""Groups resources that are spread over many files by patient, on disk rather than in memory."""

import sqlite3
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from os.path import abspath, commonprefix
from pathlib import PurePath

import orjson

from vouchline_shared.inputs import limits
from vouchline_shared.inputs.charts import Chart, Lookups, sort_by_patient
from vouchline_shared.inputs.fhir_entries import SHARED, Entry
from vouchline_shared.inputs.identity import person_of
from vouchline_shared.inputs.items import Item, Rejection
from vouchline_shared.inputs.strays import Cause, Strays, cause_of

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE body (id INTEGER PRIMARY KEY, full_url TEXT, json BLOB);
CREATE TABLE target (body INTEGER PRIMARY KEY, file INTEGER, place TEXT, person TEXT);
CREATE TABLE address (address TEXT, body INTEGER, PRIMARY KEY (address, body)) WITHOUT ROWID;
CREATE TABLE unsorted (body INTEGER PRIMARY KEY, file INTEGER, place TEXT, type TEXT, lookups BLOB);
CREATE TABLE member (person TEXT, body INTEGER, file INTEGER, PRIMARY KEY (person, body))
    WITHOUT ROWID;
"""


class ResourcePool:
    """A reference means the nearest match: in its own file, else its folder, else further out.

    The search ends at the first folder that holds any patient, so two exports side by side
    never lend each other one.
    """

    def __init__(self) -> None:
        # SQLite keeps a nameless database in a private, already unlinked temporary file.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(_SCHEMA)
        self._numbers: dict[str, int] = {}
        self._files: list[tuple[str, tuple[str, ...]]] = []
        self._folders_with_patients: set[tuple[str, ...]] = set()
        self._strays = Strays()
        self._nearest = lru_cache(maxsize=50_000)(self._search)

    def close(self) -> None:
        self._database.close()

    def add(self, file: str, where: str, entries: Sequence[Entry]) -> None:
        """Takes the entries of one document or line."""
        number, place = self._number(file), where.removeprefix(file)
        for entry in entries:
            if entry.type in SHARED:
                self._add_target(entry, number, place, None)
        charts, others = sort_by_patient([each for each in entries if each.type not in SHARED])
        for chart in charts:
            self._add_chart(chart, number, place)
        for entry in others:
            if entry.type and (owner := entry.owner):
                lookups = orjson.dumps(entry.lookups(owner, "Patient"))
                self._insert("unsorted", self._store(entry), number, place, entry.type, lookups)
            else:
                self._strays.add(file, where, entry.type, cause_of(entry))

    def expect_patients_beside(self, file: str) -> None:
        folder = self._files[self._number(file)][1][:-1]
        self._folders_with_patients.update(folder[:depth] for depth in range(len(folder) + 1))

    def patients(self) -> Iterator[Item | Rejection]:
        self._sort()
        firsts = self._database.execute(
            "SELECT person, file, place, min(body) AS first FROM target"
            " WHERE person IS NOT NULL GROUP BY person ORDER BY first"
        )
        for person, file, place, _ in firsts:
            yield self._patient(self._files[file][0] + place, person)
        yield from self._strays.rejections()

    def _number(self, file: str) -> int:
        if file not in self._numbers:
            self._numbers[file] = len(self._files)
            self._files.append((file, PurePath(abspath(file)).parts))
        return self._numbers[file]

    def _insert(self, table: str, *row: object) -> int:
        slots = ", ".join("?" * len(row))
        return self._database.execute(f"INSERT INTO {table} VALUES ({slots})", row).lastrowid or 0

    def _store(self, entry: Entry) -> int:
        return self._insert("body", None, entry.full_url, orjson.dumps(entry.resource))

    def _add_target(self, entry: Entry, file: int, place: str, person: str | None) -> int:
        body = self._store(entry)
        self._insert("target", body, file, place, person)
        for address in entry.addresses():
            self._insert("address", address, body)
        return body

    def _add_chart(self, chart: Chart, file: int, place: str) -> None:
        name, path = self._files[file]
        self.expect_patients_beside(name)
        person = f"{person_of(chart.entries[0])} {PurePath(*path[:-1])}"
        for entry in chart.entries:
            is_patient = entry.type == "Patient"
            body = (
                self._add_target(entry, file, place, person) if is_patient else self._store(entry)
            )
            self._insert("member", person, body, file)

    def _sort(self) -> None:
        for body, file, place, kind, lookups in self._database.execute("SELECT * FROM unsorted"):
            found = self._nearest(file, tuple(orjson.loads(lookups)), True)
            people = {person for _, _, person in found}
            if len(people) == 1:
                self._insert("member", people.pop(), body, file)
            else:
                name = self._files[file][0]
                cause: Cause = "ambiguous" if people else "absent"
                self._strays.add(name, name + place, kind, cause)

    def _search(self, file: int, lookups: Lookups, patient: bool) -> list[tuple[int, int, str]]:
        path = self._files[file][1]
        reach = next(
            (n for n in range(len(path) - 1, 0, -1) if path[:n] in self._folders_with_patients), 0
        )
        for address in lookups:
            rows = self._database.execute(
                "SELECT body, file, person FROM address JOIN target USING (body)"
                " WHERE address = ? AND (person IS NOT NULL) = ?",
                (address, patient),
            ).fetchall()
            nearness = [len(commonprefix([path, self._files[row[1]][1]])) for row in rows]
            if rows and (best := max(nearness)) >= reach:
                return [row for row, near in zip(rows, nearness, strict=True) if near == best]
        return []

    def _patient(self, where: str, person: str) -> Item | Rejection:
        rows = "FROM member JOIN body ON body.id = member.body WHERE person = ?"
        (size,) = self._database.execute(f"SELECT sum(length(json)) {rows}", (person,)).fetchone()
        if size > limits.RECORD_BYTES:
            return Rejection(where, str(limits.too_large("the record", limits.RECORD_BYTES)))
        files: dict[int, int] = {}

        @cache
        def load(body: int, file: int) -> Entry:
            query = "SELECT json, full_url FROM body WHERE id = ?"
            json, full_url = self._database.execute(query, (body,)).fetchone()
            entry = Entry(orjson.loads(json), full_url)
            files[id(entry)] = file
            return entry

        def shared(entry: Entry, lookups: Lookups) -> list[Entry]:
            found = self._nearest(files[id(entry)], lookups, False)
            return [load(body, file) for body, file, _ in found]

        members = self._database.execute(
            "SELECT body, file FROM member WHERE person = ?", (person,)
        )
        entries = [load(body, file) for body, file in members]
        chart = Chart(sorted(entries, key=lambda entry: entry.type != "Patient"))
        chart.add_shared(shared)
        return Item(where, {"bundle": chart.as_bundle()})

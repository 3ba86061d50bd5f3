"""Searches the audit, from its newest event back, and says why when nothing can match."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

import asyncpg

from vouchline_contracts import events
from vouchline_contracts.audit_api import AuditFilter, AuditLine, AuditPage
from vouchline_contracts.chain import Link
from vouchline_contracts.model import PATIENT_ID
from vouchline_services.review.audit_kinds import TYPES, Kind, kind_called, why_unknown
from vouchline_services.review.component import Component
from vouchline_services.review.explanations import events_in, people_in, person_in, sentence
from vouchline_shared.database import Conditions, load_queries

SQL = load_queries(__file__)
NO_CODED_ID = "That is no coded id. Look the record number up to get one."
_RUN_ID = re.compile(r"([a-z][0-9a-f]{5,32})(?:…|\.\.\.)?")
_MOST_RUNS = 10
_MOST_NAMED = 5


class _NoMatch(Exception):
    """Says why no event can match."""


@dataclass
class _Search:
    """A filter, with its names resolved."""

    first: int
    last: int
    # The positions of a run's or a patient's events.
    among: set[int] | None = None
    people: list[str] = field(default_factory=list)
    kind: Kind = Kind(())
    notes: list[str] = field(default_factory=list)

    def narrow_to(self, rows: Sequence[asyncpg.Record]) -> None:
        found = {position for (position,) in rows}
        self.among = found if self.among is None else found & self.among


class AuditSearch(Component):
    async def search(self, wanted: AuditFilter) -> AuditPage:
        await self._context.audit.catch_up()
        try:
            search = await self._resolved(wanted)
        except _NoMatch as why:
            return AuditPage(events=(), next=None, notes=(str(why),))
        found = await self._positions(search, wanted)
        shown = found[: wanted.limit]
        if not found:
            search.notes.insert(0, "No event matches.")
        return AuditPage(
            events=await self._lines(shown),
            next=shown[-1] if len(found) > len(shown) else None,
            notes=tuple(search.notes),
        )

    async def runs_called(self, text: str) -> list[str]:
        """The run of this thread, or else those whose id begins so."""
        threads = [self._runs.id_of(each) for each in dict.fromkeys((text, text.strip()))]
        known = {run.run_id for run in await self._runs.find_many(threads)}
        if known or not (start := _RUN_ID.fullmatch(text.strip().lower())):
            return [each for each in threads if each in known][:1]
        rows = await self._pool.fetch(SQL["runs_beginning"], start[1], _MOST_RUNS + 1)
        return [run_id for (run_id,) in rows]

    async def _resolved(self, wanted: AuditFilter) -> _Search:
        if (extent := await self._pool.fetchrow(SQL["extent"])) is None:
            raise _NoMatch("The audit has no events yet.")
        search = _Search(extent["first"], wanted.before - 1 if wanted.before else extent["last"])
        pruned = f"Events before {_said(extent['begins'])} have been pruned." * (search.first > 1)
        if pruned and not (wanted.since and wanted.since >= extent["begins"]):
            search.notes.append(pruned)
        if wanted.type:
            search.kind = kind_called(wanted.type)
            if not search.kind.types:
                raise _NoMatch(why_unknown(wanted.type))
        if wanted.person:
            await self._add_person(search, wanted.person.strip())
        if wanted.thread_id:
            await self._add_run(search, wanted.thread_id)
        if wanted.patient_id:
            await self._add_patient(search, wanted.patient_id.strip().lower())
        if wanted.since and wanted.until and wanted.since > wanted.until:
            raise _NoMatch("The range of dates is empty: it ends before it begins.")
        if wanted.since or wanted.until:
            days = (each and each.astimezone(UTC).date() for each in (wanted.since, wanted.until))
            ((first, last),) = await self._pool.fetch(SQL["positions_of_days"], *days)
            if first is None:
                span = f"{_said(extent['begins'])} to {_said(extent['ends'])}"
                why = f"Nothing was logged in that range of dates. The audit reaches from {span}."
                is_pruned = pruned in search.notes
                raise _NoMatch(f"{pruned} The audit has none in that range." if is_pruned else why)
            search.first, search.last = first, min(last, search.last)
        return search

    async def _add_person(self, search: _Search, text: str) -> None:
        people = await self._tokens.called(text)
        if not people:
            raise _NoMatch("Nobody has or had this name or id, by token or by single sign-on.")
        search.people = [*people]
        if len(people) > 1:
            some = ", ".join(f"{people[each]} ({each})" for each in search.people[:_MOST_NAMED])
            rest = " and others" * (len(people) > _MOST_NAMED)
            search.notes.append(f"The name fits {some}{rest}. An id finds one of them alone.")

    async def _add_run(self, search: _Search, text: str) -> None:
        run_ids = await self.runs_called(text)
        if len(run_ids) > _MOST_RUNS:
            raise _NoMatch("Many runs have an id that begins so. Give more of it.")
        if len(run_ids) > 1:
            search.notes.append(f"{len(run_ids)} runs have an id that begins so.")
        # A refused message can name a run that never was.
        rows = await self._pool.fetch(SQL["of_runs"], run_ids or [text.replace("\0", "")])
        if not (run_ids or rows):
            raise _NoMatch("No run has this thread id, or an id that begins so.")
        search.narrow_to(rows)

    async def _add_patient(self, search: _Search, patient_id: str) -> None:
        if not re.fullmatch(PATIENT_ID, patient_id):
            raise _NoMatch(NO_CODED_ID)
        others = await self._context.merged_ids(patient_id)
        rows = await self._pool.fetch(SQL["about_patient"], [patient_id, *others])
        if not rows:
            raise _NoMatch(" ".join(["No run or event has this coded id.", *search.notes]))
        if others:
            search.notes.append(f"A merge joined this patient and {', '.join(others)}. All count.")
        search.narrow_to(rows)

    async def _positions(self, search: _Search, wanted: AuditFilter) -> list[int]:
        """One more than the limit, if there is. The narrowest filter chooses the index."""
        conditions, types = Conditions(), search.kind.types
        conditions.arguments += [search.first, search.last]
        if search.among is not None:
            query = "among"
            conditions.arguments.append([*search.among])
            for clause, values in (("person = ANY({})", search.people), ("type = ANY({})", types)):
                if values:
                    conditions.add(clause, values)
        elif search.people:
            query = "by_person"
            conditions.arguments += [search.people, types or TYPES]
        elif types:
            query = "by_type"
            conditions.arguments.append(types)
        else:
            query = "latest"
        for clause, value in (
            ("position({}::bytea IN body) > 0", search.kind.saying),
            ("logged_at >= {}", wanted.since),
            ("logged_at <= {}", wanted.until),
        ):
            if value:
                conditions.add(clause, value)
        query = conditions.within(SQL[query], limit=wanted.limit + 1)
        return [position for (position,) in await self._pool.fetch(query, *conditions.arguments)]

    async def _lines(self, positions: Sequence[int]) -> tuple[AuditLine, ...]:
        rows = await self._pool.fetch(SQL["links"], positions)
        links = [Link.from_row(row) for row in rows]
        names = await self._tokens.names(people_in(links))
        trusted = {link.position: event.data for link, event in events_in(links)}
        pauses = await self._pauses(links)
        lines = []
        for row, link in zip(rows, links, strict=True):
            role, data = link.message.emitter, trusted.get(link.position)
            if data is None:
                text = f"{role} sent something that is no event, or that it has no say in."
            else:
                pause = pauses.get(data.review_id) if type(data) is events.ReviewDecided else None
                text = sentence(data, role, names, workflow=row["workflow"], pause=pause)
            lines.append(
                AuditLine(
                    position=link.position,
                    logged_at=link.logged_at,
                    role=role,
                    type=_type_of(link),
                    run_id=link.run_id,
                    person=person_in(data) if data else None,
                    text=text,
                )
            )
        return tuple(lines)

    async def _pauses(
        self, links: Sequence[Link]
    ) -> dict[str, events.ReviewRequested | events.ReviewAccepted]:
        """A decision doesn't name its step, but the coordinator's events about its pause do."""
        run_ids = [link.run_id for link in links if _type_of(link) == "review.decided"]
        rows = await self._pool.fetch(SQL["pauses"], run_ids)
        return {
            event.data.review_id: event.data
            for _, event in events_in([Link.from_row(row) for row in rows])
            if isinstance(event.data, events.ReviewRequested | events.ReviewAccepted)
        }


def _type_of(link: Link) -> str:
    return ".".join(link.message.subject.split(".")[4:-1])


def _said(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"

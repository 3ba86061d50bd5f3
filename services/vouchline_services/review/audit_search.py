"""Searches the audit, from its newest event back."""

import orjson

from vouchline_contracts.chain import Link
from vouchline_contracts.workbench import AuditFilter, AuditLine, AuditPage
from vouchline_services.review.explaining import one_line_each, people_in
from vouchline_services.review.runs import Runs
from vouchline_services.review.tokens import Tokens
from vouchline_shared.database import Conditions, Pool, load_queries

SQL = load_queries(__file__)
# One call looks through no more events than this, unless it is for a single run.
MOST_SCANNED = 100_000


class AuditSearch:
    def __init__(self, pool: Pool, runs: Runs, tokens: Tokens) -> None:
        self._pool = pool
        self._runs = runs
        self._tokens = tokens

    async def search(self, wanted: AuditFilter) -> AuditPage:
        ((first, last),) = await self._pool.fetch(SQL["ends"])
        before = wanted.before or (last or 0) + 1
        floor = 0 if wanted.thread_id else before - MOST_SCANNED
        conditions = await self._conditions(wanted)
        conditions.add("position >= {} AND position < {}", floor, before)
        query = conditions.within(SQL["search"], limit=wanted.limit)
        links = [Link.from_row(row) for row in await self._pool.fetch(query, *conditions.arguments)]
        texts = one_line_each(links, await self._tokens.names(people_in(links)))
        reached = links[-1].position if len(links) == wanted.limit else floor
        return AuditPage(
            events=tuple(_line(link, texts.get(link.position, "")) for link in links),
            next=reached if first and reached > first else None,
        )

    async def _conditions(self, wanted: AuditFilter) -> Conditions:
        conditions = Conditions()
        if wanted.thread_id:
            # A run_id is taken too, since that is how the audit names a run.
            named = [self._runs.id_of(wanted.thread_id), wanted.thread_id.replace("\0", "")]
            conditions.add("run_id = ANY({})", named)
        if wanted.type:
            conditions.add("strpos(subject, {}) > 0", f".{wanted.type}.")
        if wanted.patient_id:
            conditions.add(SQL["of_patient"], wanted.patient_id, orjson.dumps(wanted.patient_id))
        if wanted.person:
            said = [
                orjson.dumps({field: person})[1:-1]
                for person in await self._tokens.ids_named(wanted.person)
                for field in ("requester", "reviewer", "reader")
            ]
            conditions.add(SQL["by_person"], said)
        if wanted.since:
            conditions.add("logged_at >= {}", wanted.since)
        if wanted.until:
            conditions.add("logged_at <= {}", wanted.until)
        return conditions


def _line(link: Link, text: str) -> AuditLine:
    name = ".".join(link.message.subject.split(".")[4:-1])
    return AuditLine(
        position=link.position,
        logged_at=link.logged_at,
        role=link.message.emitter,
        type=name,
        run_id=link.run_id,
        text=text,
    )

"""Appends to the chain. The role can neither update nor delete a row."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import asyncpg

from vouchline_contracts.chain import GENESIS, MARK_LENGTH, Checkpoint, Link, link_hash
from vouchline_contracts.envelope import Message
from vouchline_shared.database import Pool, load_queries

SQL = load_queries(__file__)


@dataclass(frozen=True)
class Entry:
    logged_at: datetime
    message: Message
    run_id: str | None


async def append(
    pool: Pool, entries: Sequence[Entry], signing_key: str, anchor: Checkpoint | None
) -> Checkpoint | None:
    """Passes over exact repeats. The same id with other content is another entry."""
    by_digest = {entry.message.digest: entry for entry in entries}
    async with pool.acquire() as connection, connection.transaction():
        await connection.execute(SQL["lock"])
        (found,) = await connection.fetch(SQL["end_and_known"], list(by_digest))
        for digest in found["known"]:
            del by_digest[digest]
        if not by_digest:
            return None
        position, previous = _end(found, anchor)
        links = []
        for entry in by_digest.values():
            position += 1
            fields = (position, entry.logged_at, entry.message, entry.run_id)
            previous = link_hash(previous, *fields)
            links.append(Link(*fields, hash=previous))
        marks = "".join(link.hash[:MARK_LENGTH] for link in links)
        checkpoint = Checkpoint(first=links[0].position, marks=marks, head=previous)
        checkpoint = checkpoint.signed(signing_key)
        await connection.execute(
            SQL["append"],
            [link.position for link in links],
            [link.logged_at for link in links],
            [link.message.subject for link in links],
            [link.message.body for link in links],
            list(by_digest),
            [link.run_id for link in links],
            [link.hash for link in links],
            checkpoint.model_dump_json(),
        )
    return checkpoint


def _end(found: asyncpg.Record, anchor: Checkpoint | None) -> tuple[int, str]:
    """The furthest that the chain is known to have reached, so that a cut stays a gap for good."""
    checkpoints = (anchor, Checkpoint.read(found["checkpoint"]))
    ends = [(each.last, each.head) for each in checkpoints if each]
    ends.append((found["position"] or 0, found["hash"] or GENESIS))
    return max(ends, key=lambda end: end[0])

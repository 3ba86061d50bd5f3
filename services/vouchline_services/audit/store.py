"""Appends to the chain. The role can neither update nor delete a row."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from vouchline_contracts.chain import GENESIS, Link, link_hash
from vouchline_contracts.envelope import Message
from vouchline_shared.database import Pool, load_queries

SQL = load_queries(__file__)


@dataclass(frozen=True)
class Entry:
    logged_at: datetime
    message: Message
    run_id: str | None


async def append(pool: Pool, entries: Sequence[Entry]) -> None:
    """Passes over exact repeats. The same id with other content is another entry."""
    async with pool.acquire() as connection, connection.transaction():
        await connection.execute(SQL["lock"])
        digests = [entry.message.digest for entry in entries]
        (head,) = await connection.fetch(SQL["head_and_known"], digests)
        position, previous, known = head["position"] or 0, head["hash"] or GENESIS, {*head["known"]}
        links = []
        for entry, digest in zip(entries, digests, strict=True):
            if digest not in known:
                known.add(digest)
                position += 1
                fields = (position, entry.logged_at, entry.message, entry.run_id)
                previous = link_hash(previous, *fields)
                links.append(Link(*fields, hash=previous))
        await connection.execute(
            SQL["append"],
            [link.position for link in links],
            [link.logged_at for link in links],
            [link.message.subject for link in links],
            [link.message.body for link in links],
            [link.message.digest for link in links],
            [link.run_id for link in links],
            [link.hash for link in links],
        )

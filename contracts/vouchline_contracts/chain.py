"""The audit's hash chain: how a link is made, so that anyone can check it."""

import base64
import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime

import orjson

from vouchline_contracts.envelope import MalformedEvent, Message, decode

GENESIS = "0" * 64


@dataclass(frozen=True)
class Link:
    # From 1, with no gaps.
    position: int
    logged_at: datetime
    message: Message
    # For look-up. None for a message that names no run, or isn't an event.
    run_id: str | None
    hash: str


def link_hash(
    previous: str, position: int, logged_at: datetime, message: Message, run_id: str | None
) -> str:
    parts = (previous, str(position), _written(logged_at), message.digest, run_id or "")
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def describe(message: Message) -> tuple[str | None, str | None]:
    """The run and the traceparent that a message names."""
    try:
        event = decode(message.body)
    except MalformedEvent:
        return None, None
    return event.subject, event.traceparent


def export_line(link: Link) -> bytes:
    """The event with the link's fields added. Without them, it is byte for byte what was logged.

    A message for which that wouldn't hold is given in base64 instead.
    """
    added = {
        "auditposition": link.position,
        "audittime": _written(link.logged_at),
        "auditsubject": link.message.subject,
        "auditrun": link.run_id,
        "audithash": link.hash,
    }
    body = link.message.body
    try:
        event = orjson.loads(body)
        if orjson.dumps(event) == body and not {*added, "auditbody"} & event.keys():
            return orjson.dumps(event | added)
    except (ValueError, TypeError, AttributeError):
        pass
    return orjson.dumps({"auditbody": base64.b64encode(body).decode()} | added)


def _written(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="microseconds")


class ChainCheck:
    """Fed the links in order, it finds the first that was changed, removed or moved."""

    def __init__(self) -> None:
        self.events = 0
        self.first_bad: int | None = None
        self.head = GENESIS

    def add(self, link: Link) -> None:
        self.events += 1
        expected = link_hash(self.head, self.events, link.logged_at, link.message, link.run_id)
        if self.first_bad is None and (link.position, link.hash) != (self.events, expected):
            self.first_bad = self.events
        self.head = link.hash

"""The audit's hash chain and its signatures: how they are made, so that anyone can check them."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from vouchline_contracts.envelope import Message
from vouchline_contracts.model import Model, canonical_json

GENESIS = "0" * 64
MARK_LENGTH = 16
ChainFault = Literal["changed", "missing", "unsigned", "cut_off"]


class Signed(Model):
    signature: str = ""

    def signed(self, private_key: str) -> Self:
        key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(private_key))
        return self.model_copy(update={"signature": key.sign(self._content()).hex()})

    def is_signed_by(self, public_key: str) -> bool:
        try:
            key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
            key.verify(bytes.fromhex(self.signature), self._content())
        except (InvalidSignature, ValueError):
            return False
        return True

    @classmethod
    def read(cls, text: str | bytes | None) -> Self | None:
        """None for what is absent or garbled, which a check then treats as unsigned."""
        try:
            return cls.model_validate_json(text) if text else None
        except ValueError:
            return None

    def _content(self) -> bytes:
        return canonical_json(self.model_dump(exclude={"signature"}))


class Checkpoint(Signed):
    """Vouches for a batch of links. Its marks name a changed link even in a recomputed chain."""

    first: int
    # The start of each link's hash, joined.
    marks: str
    head: str

    @property
    def last(self) -> int:
        return self.first + len(self.marks) // MARK_LENGTH - 1

    def vouches_for(self, position: int, link_hash: str) -> bool:
        start = (position - self.first) * MARK_LENGTH
        marked = self.marks[start : start + MARK_LENGTH] == link_hash[:MARK_LENGTH]
        return marked and (position != self.last or link_hash == self.head)


class Horizon(Signed):
    """Says that the links up to here were removed on purpose, when their retention ended."""

    position: int
    hash: str


@dataclass(frozen=True)
class Link:
    # From 1, with no gaps.
    position: int
    logged_at: datetime
    message: Message
    # For look-up. None for a message that names no run, or isn't an event.
    run_id: str | None
    hash: str
    # The one that begins at this link, if any.
    checkpoint: Checkpoint | None = None

    @classmethod
    def from_row(cls, row: Any) -> "Link":
        """From the view `audit.events_v1`."""
        message, signed = Message(row["subject"], row["body"]), Checkpoint.read(row["checkpoint"])
        return cls(row["position"], row["logged_at"], message, row["run_id"], row["hash"], signed)


def public_key_of(private_key: str) -> str:
    key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(private_key))
    return key.public_key().public_bytes_raw().hex()


def link_hash(
    previous: str, position: int, logged_at: datetime, message: Message, run_id: str | None
) -> str:
    parts = (previous, str(position), written(logged_at), message.digest, run_id or "")
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def written(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="microseconds")


FAULTS: dict[ChainFault, str] = {
    "changed": "it is not what was logged there",
    "missing": "it was removed or moved",
    "unsigned": "the audit's key doesn't vouch for it",
    "cut_off": "it and those after it were cut off",
}


class AuditVerdict(Model):
    ok: bool
    events: int
    # The position of the first link that doesn't hold, and what is wrong with it.
    first_bad: int | None
    fault: ChainFault | None = None
    head: str
    # Whether the end was compared with a checkpoint kept elsewhere. If not, a cut could hide.
    anchored: bool


class ChainCheck:
    """Fed the links in order, it finds the first that was changed, removed, moved or cut off."""

    def __init__(self, public_key: str, horizon: Horizon | None, anchor: Checkpoint | None) -> None:
        self._public_key = public_key
        self._anchor = anchor if anchor and anchor.is_signed_by(public_key) else None
        self._position, self._head = 0, GENESIS
        if horizon and horizon.is_signed_by(public_key):
            self._position, self._head = horizon.position, horizon.hash
        self._events = 0
        self._checkpoint: Checkpoint | None = None
        self._first_bad: int | None = None
        self._fault: ChainFault | None = None

    def add(self, link: Link | None) -> None:
        """None stands for a line of an export that can't be read."""
        self._events += 1
        self._position += 1
        if self._fault is None and (fault := self._fault_in(link) if link else "changed"):
            self._first_bad, self._fault = self._position, fault
        self._head = link.hash if link else self._head

    def verdict(self) -> AuditVerdict:
        promised = (each.last for each in (self._checkpoint, self._anchor) if each)
        if self._fault is None and max(promised, default=0) > self._position:
            self._first_bad, self._fault = self._position + 1, "cut_off"
        return AuditVerdict(
            ok=self._fault is None,
            events=self._events,
            first_bad=self._first_bad,
            fault=self._fault,
            head=self._head,
            anchored=self._anchor is not None,
        )

    def _fault_in(self, link: Link) -> ChainFault | None:
        position = self._position
        if link.position != position:
            return "missing"
        if link.hash != link_hash(self._head, position, link.logged_at, link.message, link.run_id):
            return "changed"
        if self._checkpoint is None or self._checkpoint.last < position:
            begun = link.checkpoint
            if not (begun and begun.first == position and begun.is_signed_by(self._public_key)):
                return "unsigned"
            self._checkpoint = begun
        for checkpoint in (self._checkpoint, self._anchor):
            covers = checkpoint and checkpoint.first <= position <= checkpoint.last
            if checkpoint and covers and not checkpoint.vouches_for(position, link.hash):
                return "changed"
        return None

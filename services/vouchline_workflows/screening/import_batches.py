"""Sends what a reader yields to an import, a batch at a time, and counts what became of it."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from threading import Thread

import orjson

from vouchline_clinical.inputs.arrivals import is_closing
from vouchline_contracts.model import Json
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.items import Item, Rejection
from vouchline_workflows.screening.models.api import ImportView, ReceiptView

BATCH_ITEMS = 100
BATCH_BYTES = 8 * 2**20
# How long an interrupted import waits to hear what became of the batch that is under way.
PARTING_SECONDS = 5
_CHANGES = {
    "added": "added",
    "updated": "updated",
    "removed": "removed",
    "older": "passed over as older",
    "lacking": "lacking and kept as leads",
}

# Returns once the import has stopped. It raises InputError for a batch that is refused.
Send = Callable[[Sequence[Json]], ImportView]


@dataclass
class Tally:
    imported: int = 0
    unchanged: int = 0
    rejected: list[Rejection] = field(default_factory=list)
    # Source ids by patient_id.
    patients: dict[str, str] = field(default_factory=dict)
    # Patients whose earlier record was kept.
    kept: list[str] = field(default_factory=list)
    # Resource types that the source failed to give, by source id.
    unavailable: dict[str, Sequence[str]] = field(default_factory=dict)
    # What someone should check, by the trial's id.
    questions: dict[str, str] = field(default_factory=dict)
    # By patient_id. Deletions that reached several patients are under "".
    changes: dict[str, Counter[str]] = field(default_factory=dict)
    duplicates: dict[str, Sequence[str]] = field(default_factory=dict)
    # What someone should know about records that were taken in.
    remarks: list[Rejection] = field(default_factory=list)
    # How many were sent, with no answer yet.
    in_doubt: int = 0

    @property
    def read(self) -> int:
        return self.imported + self.unchanged + len(self.rejected)

    @property
    def merged_in_words(self) -> str:
        total: Counter[str] = sum(self.changes.values(), Counter())
        parts = [f"{total[name]:,} {said}" for name, said in _CHANGES.items() if total[name]]
        return f"Resources of stored records: {', '.join(parts)}." if parts else ""

    @property
    def interrupted_in_words(self) -> str:
        sent = f" {self.in_doubt:,} more had been sent, and may be stored too." * bool(
            self.in_doubt
        )
        return (
            f"The import stopped early, with {self.imported + self.unchanged:,} stored.{sent}"
            " Import the same files again to finish: nothing is stored twice."
        )

    @classmethod
    def of_fetch(cls, receipts: Sequence[ReceiptView], ids: Sequence[str] = ()) -> "Tally":
        tally = cls()
        places = [f"Patient/{each}" for each in ids]
        if len(places) != len(receipts):
            places = [f"number {n} in the server's list" for n in range(1, len(receipts) + 1)]
        for where, receipt in zip(places, receipts, strict=True):
            tally.add(where, receipt)
        return tally

    def add(self, where: str, receipt: ReceiptView) -> None:
        self.imported += receipt.outcome == "imported"
        self.unchanged += receipt.outcome == "unchanged"
        if receipt.id and receipt.question:
            self.questions[receipt.id] = receipt.question
        if receipt.outcome == "rejected":
            self.rejected.append(Rejection(where, receipt.why or ""))
            self.kept += [receipt.id] if receipt.id else []
        elif receipt.id and receipt.source_id:
            self.patients[receipt.id] = receipt.source_id
            if receipt.unavailable:
                self.unavailable[receipt.source_id] = receipt.unavailable
        if receipt.changes:
            counts = +Counter(dict(receipt.changes))
            self.changes.setdefault(receipt.id or "", Counter()).update(counts)
        self.remarks += [Rejection(where, notice) for notice in receipt.notices]
        if receipt.id and receipt.likely_duplicates:
            self.duplicates[receipt.id] = receipt.likely_duplicates


def import_all(
    found: Iterable[Item | Rejection],
    send: Send,
    tally: Tally,
    after_batch: Callable[[], None] = lambda: None,
) -> None:
    """If it is interrupted, the tally says how far it came."""

    def readable() -> Iterator[Item]:
        for each in found:
            if isinstance(each, Item):
                yield each
            else:
                tally.rejected.append(each)

    def take_in(batch: Sequence[Item], done: Future[None]) -> None:
        try:
            for item, receipt in zip(batch, _receipts(send, batch), strict=True):
                if is_closing(item.content) and receipt.outcome != "rejected":
                    tally.remarks += [Rejection(item.where, each) for each in receipt.notices]
                else:
                    tally.add(item.where, receipt)
            tally.in_doubt = 0
            after_batch()
            done.set_result(None)
        except Exception as error:
            done.set_exception(error)

    # One batch at a time, since changes follow their patient. The next is read meanwhile.
    sending: Future[None] = Future()
    sending.set_result(None)
    try:
        for batch in _batches(readable()):
            sending.result()
            sending = Future()
            tally.in_doubt = sum(not is_closing(each.content) for each in batch)
            # A pool's thread would keep the process alive for as long as the server is silent.
            Thread(target=take_in, args=(batch, sending), daemon=True).start()
        sending.result()
    finally:
        with contextlib.suppress(TimeoutError):
            sending.exception(PARTING_SECONDS)


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    size = 0
    for item in items:
        item_size = len(orjson.dumps(item.content))
        if batch and (len(batch) == BATCH_ITEMS or size + item_size > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += item_size
    if batch:
        yield batch


def _receipts(send: Send, batch: Sequence[Item]) -> Sequence[ReceiptView]:
    """When a batch fails as a whole, its halves are tried, so one record can't stop the others."""
    try:
        done = send([item.content for item in batch])
        if done.status == "completed":
            return done.receipts
        why = "it could not be taken in; the services' logs say where that failed"
    except InputError as error:
        why = str(error)
    if len(batch) == 1:
        return [ReceiptView(outcome="rejected", why=why)]
    middle = len(batch) // 2
    return [*_receipts(send, batch[:middle]), *_receipts(send, batch[middle:])]

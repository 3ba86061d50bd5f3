"""`trials import` and `patients import`: read files here, and send them on in batches."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path

import orjson
from rich import progress
from rich.console import Console

from vouchline_contracts.api import ImportView, ReceiptView
from vouchline_services.cli.client import WAIT_SECONDS, Api
from vouchline_services.cli.output import counted, harmless, print_json, say
from vouchline_shared.errors import InputError
from vouchline_shared.inputs import Item, Rejection, read_patients, read_trials, total_bytes

BATCH_ITEMS = 100
BATCH_BYTES = 8 * 2**20
LISTED = 20

Reader = Callable[[Sequence[Path], Callable[[int], None]], Iterator[Item | Rejection]]


@dataclass
class Tally:
    imported: int = 0
    unchanged: int = 0
    rejected: list[Rejection] = field(default_factory=list)
    # Source ids by patient_id.
    patients: dict[str, str] = field(default_factory=dict)

    @property
    def read(self) -> int:
        return self.imported + self.unchanged + len(self.rejected)

    def add(self, item: Item, receipt: ReceiptView) -> None:
        self.imported += receipt.outcome == "imported"
        self.unchanged += receipt.outcome == "unchanged"
        if receipt.outcome == "rejected":
            self.rejected.append(Rejection(item.where, receipt.why or ""))
        elif receipt.id and receipt.source_id:
            self.patients[receipt.id] = receipt.source_id


def trials(options: Namespace) -> int:
    return _report(_import("trials", read_trials, options.paths), "trial", options)


def patients(options: Namespace) -> int:
    return _report(_import("patients", read_patients, options.paths), "patient", options)


def _import(kind: str, read: Reader, paths: Sequence[Path]) -> Tally:
    size, tally, api = total_bytes(paths), Tally(), Api()
    bytes_read = 0

    def count_bytes(number: int) -> None:
        nonlocal bytes_read
        bytes_read += number

    def items() -> Iterator[Item]:
        for each in read(paths, count_bytes):
            if isinstance(each, Item):
                yield each
            else:
                tally.rejected.append(each)

    def send(batch: Sequence[Item], position: int) -> None:
        for item, receipt in zip(batch, _send(api, kind, batch), strict=True):
            tally.add(item, receipt)
        bar.update(task, completed=min(position, size - 1), read=tally.read)

    # One batch at a time, so that the last version of a record wins. The next is read meanwhile.
    with _progress_bar() as bar, ThreadPoolExecutor(1) as sender:
        task = bar.add_task(f"Importing {kind}", total=size, read=0)
        sending: Future[None] | None = None
        for batch in _batches(items()):
            if sending:
                sending.result()
            sending = sender.submit(send, batch, bytes_read)
        if sending:
            sending.result()
        bar.update(task, completed=size, read=tally.read)
    return tally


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


def _send(api: Api, kind: str, batch: Sequence[Item]) -> Sequence[ReceiptView]:
    """When a batch fails as a whole, its halves are tried, so one record can't stop the others."""
    try:
        answer = api.call("POST", f"/v1/imports/{kind}", {"items": [i.content for i in batch]})
        while (current := ImportView.model_validate(answer)).status == "running":
            answer = api.call("GET", f"/v1/imports/{current.import_id}", wait=WAIT_SECONDS)
        if current.status == "completed":
            return current.receipts
        why = "it could not be taken in; the services' logs say where that failed"
    except InputError as error:
        why = str(error)
    if len(batch) == 1:
        return [ReceiptView(outcome="rejected", why=why)]
    middle = len(batch) // 2
    return [*_send(api, kind, batch[:middle]), *_send(api, kind, batch[middle:])]


def _progress_bar() -> progress.Progress:
    return progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[read]:,} read"),
        progress.TimeElapsedColumn(),
        console=Console(file=sys.stderr),
        redirect_stdout=False,
    )


def _report(tally: Tally, noun: str, options: Namespace) -> int:
    for rejection in tally.rejected[:LISTED]:
        say(f"Rejected {rejection.where}: {rejection.why}")
    if len(tally.rejected) > LISTED:
        say(f"... and {len(tally.rejected) - LISTED:,} more, which --json lists.")
    listed = [{"patient_id": key, "source_id": value} for key, value in tally.patients.items()]
    if options.json:
        result = {"read": tally.read} | asdict(tally) | {"patients": listed}
        print_json({k: v for k, v in result.items() if k != "patients" or noun == "patient"})
    else:
        for patient_id, source_id in tally.patients.items():
            print(f"{patient_id}  {harmless(source_id)}")
        print(
            f"Read {counted(tally.read, noun)}: {tally.imported:,} imported,"
            f" {tally.unchanged:,} unchanged, {len(tally.rejected):,} rejected."
        )
    return 0 if tally.imported or tally.unchanged else 2

"""Bulk Data `$export`: starts a job, waits for it, downloads its files and lets it go."""

import asyncio
import logging
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import orjson

from vouchline_contracts.model import Json
from vouchline_shared.clinical.fhir.medications import MEDICATION_TYPES
from vouchline_shared.inputs import limits
from vouchline_shared.inputs.shapes import mapping, mappings, string
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_shared.sources.fhir.outcomes import losses
from vouchline_shared.sources.fhir.searches import RECORD_TYPES
from vouchline_shared.sources.fhir.server import FHIR_JSON, FhirServer, checked_id
from vouchline_shared.sources.origins import resolved
from vouchline_shared.sources.transport import Request

log = logging.getLogger(__name__)
# What the record's types link to, and which of them are incomplete without it.
_LINKED = {"Medication": MEDICATION_TYPES, "Location": ("Encounter",)}
_TYPES = ("Patient", *RECORD_TYPES, *_LINKED)
_NAMED_TYPE = re.compile(rf"\b({'|'.join(_TYPES[1:])})\b")
_POLL_SECONDS = (0.25, 60)
_MOST_FAILED_POLLS = 3


async def start_export(server: FhirServer, group: str | None) -> str:
    """Of a Group, or of all patients. The job is its status address: keep it secret."""
    path = "Patient/$export" if group is None else f"Group/{checked_id('Group', group)}/$export"
    headers = FHIR_JSON | {"Prefer": "respond-async"}
    try:
        answer = await server.send(Request(server.url(path, {"_type": ",".join(_TYPES)}), headers))
    except SourceUnavailable as failure:
        # It may lack one of the types, or not be allowed to give it.
        if failure.code not in ("bad_request", "forbidden"):
            raise
        answer = await server.send(Request(server.url(path), headers))
    if answer.status != 202 or not (job := answer.headers.get("Content-Location")):
        raise SourceUnavailable("bad_answer")
    return str(server.url(str(resolved(answer.url, job))))


async def download_export(server: FhirServer, job: str, folder: Path) -> tuple[str, ...]:
    """Fills the folder with NDJSON files, and returns the types that are unavailable.

    A type's files are kept all or none. Without every Patient file, the call fails.
    """
    manifest = await _manifest(server, job)
    with_token = manifest.get("requiresAccessToken") is not False
    outputs = defaultdict(list)
    for output in mappings(manifest["output"]):
        outputs[string(output.get("type"))].append(output)
    lost = await _reported_losses(server, manifest, with_token)
    if "_type=" not in (string(manifest.get("request")) or "_type="):
        # The server chose the types, so an absent one may be one that it never exports.
        lost.update(kind for kind in RECORD_TYPES if not outputs[kind])
    if not await _download_type(server, "Patient", outputs["Patient"], folder, with_token):
        if any(outputs[kind] for kind in RECORD_TYPES) or "Patient" in lost:
            raise SourceUnavailable("export_without_patients")
        return ()
    for kind in _TYPES[1:]:
        try:
            await _download_type(server, kind, outputs[kind], folder, with_token)
        except SourceUnavailable as failure:
            if failure.code == "no_room":
                raise
            log.warning("the export's %s files couldn't be had (%s)", kind, failure.code)
            lost.add(kind)
    lost.discard("Patient")
    return tuple(sorted({each for kind in lost for each in _LINKED.get(kind, (kind,))}))


async def release_export(server: FhirServer, job: str) -> None:
    """Lets the server delete the files. They expire anyway, so a failure is no loss."""
    with suppress(SourceUnavailable):
        await server.send(Request(server.url(job), FHIR_JSON, "DELETE"))


async def _manifest(server: FhirServer, job: str) -> Json:
    request = Request(server.url(job), {"Accept": "application/json"})
    (shortest, longest), failures = _POLL_SECONDS, 0
    wait, deadline = shortest, server.clock.now() + server.limits.export_seconds
    while (left := deadline - server.clock.now()) > 0:
        try:
            answer = await server.send(request)
        except SourceUnavailable as failure:
            if failure.code == "not_found":
                raise SourceUnavailable("export_expired", retryable=True) from None
            # Hours of the server's work shouldn't be lost to a restart of its gateway.
            failures += 1
            if not failure.retryable or failures == _MOST_FAILED_POLLS:
                raise
            await server.clock.sleep(wait)
            continue
        if answer.status != 202:
            if not isinstance((manifest := answer.json()).get("output"), list):
                raise SourceUnavailable("bad_answer")
            return manifest
        asked = wait if answer.retry_after is None else answer.retry_after
        await server.clock.sleep(min(max(asked, shortest), left))
        wait, failures = min(wait * 2, longest), 0
    raise SourceUnavailable("export_too_slow")


async def _reported_losses(server: FhirServer, manifest: Json, with_token: bool) -> set[str]:
    """The types that the export's own errors name. An error that names none may concern any."""
    everything, lost = {"Patient", *RECORD_TYPES}, set()
    for error in mappings(manifest.get("error")) + mappings(manifest.get("outcome")):
        try:
            with tempfile.TemporaryFile() as file:
                await _download(server, error, file, with_token)
                lost |= await asyncio.to_thread(_types_named, file, everything)
        except SourceUnavailable:
            return everything
    return lost


def _types_named(file: BinaryIO, otherwise: set[str]) -> set[str]:
    return {
        kind
        for outcome in _resources(file)
        for issue in losses(outcome)
        for kind in _NAMED_TYPE.findall(str(issue)) or otherwise
    }


async def _download_type(
    server: FhirServer, kind: str, outputs: list[Json], folder: Path, with_token: bool
) -> int:
    """Returns how many resources came. File names are ours, never the server's."""
    paths = [folder / f"{kind}.{number:05}.ndjson" for number in range(len(outputs))]
    total = 0
    try:
        for output, path in zip(outputs, paths, strict=True):
            with path.open("w+b") as file:
                await _download(server, output, file, with_token)
                count = await asyncio.to_thread(_count, file, kind)
            if isinstance(stated := output.get("count"), int) and count < stated:
                raise SourceUnavailable("incomplete", retryable=True)
            if not count:
                path.unlink()
            total += count
    except (SourceUnavailable, OSError) as error:
        for path in paths:
            path.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise SourceUnavailable("no_room") from None
        raise
    return total


async def _download(server: FhirServer, output: Json, file: BinaryIO, with_token: bool) -> None:
    if not (link := string(output.get("url"))):
        raise SourceUnavailable("bad_link")
    request = Request(server.url(link), {"Accept": "application/fhir+ndjson"}, file=file)
    await server.send(request, with_token=with_token)


def _count(file: BinaryIO, kind: str) -> int:
    count = 0
    for resource in _resources(file):
        if resource.get("resourceType") != kind:
            raise SourceUnavailable("wrong_resource")
        count += 1
    return count


def _resources(file: BinaryIO) -> Iterator[Json]:
    file.seek(0)
    while line := file.readline(limits.RECORD_BYTES):
        if content := line.removeprefix(b"\xef\xbb\xbf").strip():
            try:
                yield mapping(orjson.loads(content))
            except orjson.JSONDecodeError:
                raise SourceUnavailable("bad_answer", retryable=True) from None

"""Bulk Data `$export`: starts a job, waits for it, downloads its files and lets it go."""

import asyncio
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

import orjson

from vouchline_clinical.inputs.fhir_entries import Entry
from vouchline_clinical.inputs.outcomes import LINKING, RECORD_TYPES
from vouchline_clinical.inputs.scratch import scratch_file
from vouchline_clinical.sources.export_reports import ExportReport
from vouchline_clinical.sources.server import FHIR_JSON, FhirServer, checked_id
from vouchline_contracts.model import Json
from vouchline_shared.inputs import limits
from vouchline_shared.inputs.shapes import mapping, mappings, string
from vouchline_shared.retrying import retry, retry_after
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_shared.sources.origins import resolved
from vouchline_shared.sources.transport import Answer, Request

log = logging.getLogger(__name__)
Create = Callable[[Path], BinaryIO]
_TYPES = ("Patient", *RECORD_TYPES, "Medication", "Location")
# A server that exports only what US certification asks for, as Oracle's does, refuses these.
_RARELY_EXPORTED = (
    *("FamilyMemberHistory", "Medication", "MedicationAdministration"),
    *("MedicationDispense", "MedicationStatement"),
)
_POLL_SECONDS = (0.25, 60)
_MOST_FAILED_POLLS = 3
# By these issue codes, a poll's error is about the poll. The last three may mean either.
_PASSING = {"transient", "throttled", "lock-error", "no-store"}
_PERHAPS_PASSING = {"exception", "timeout", "incomplete"}


async def start_export(server: FhirServer, group: str | None) -> str:
    """Of a Group, or of all patients. The job is its status address: keep it secret."""
    path = "Patient/$export" if group is None else f"Group/{checked_id('Group', group)}/$export"
    offered = tuple(filter((await server.capabilities()).lists, _TYPES))
    usual = tuple(kind for kind in offered if kind not in _RARELY_EXPORTED)
    for types in dict.fromkeys((_TYPES, offered, usual)):
        try:
            return await _kick_off(server, path, {"_type": ",".join(types)})
        except SourceUnavailable as failure:
            # It may lack one of the types, or not be allowed to give it.
            if failure.code not in ("bad_request", "forbidden"):
                raise
    return await _kick_off(server, path, {})


async def download_export(
    server: FhirServer, job: str, folder: Path, create: Create = lambda path: path.open("w+b")
) -> ExportReport:
    """Fills the folder with NDJSON files, and says what they lack.

    A type's files are kept all or none. Without every Patient file, the call fails.
    """
    manifest = await _manifest(server, job)
    with_token = manifest.get("requiresAccessToken") is not False
    outputs = defaultdict(list)
    for output in mappings(manifest["output"]):
        outputs[string(output.get("type"))].append(output)
    report = ExportReport(
        await _download_type(server, "Patient", outputs["Patient"], folder, create, with_token)
    )
    await _add_errors(server, manifest, report, with_token)
    if not report.patients:
        has_failed = report.everyone.unavailable >= {*RECORD_TYPES}
        if has_failed or any(outputs[kind] for kind in RECORD_TYPES):
            raise SourceUnavailable("export_without_patients")
        return report
    for kind in _TYPES[1:]:
        try:
            await _download_type(server, kind, outputs[kind], folder, create, with_token)
        except SourceUnavailable as failure:
            if failure.code == "no_room":
                raise
            log.warning("the export's %s files couldn't be had (%s)", kind, failure.code)
            report.everyone.unavailable.update(LINKING.get(kind, (kind,)))
    # Without a file, a type is empty only if the server has it and was asked for it.
    asked = re.findall("[?&]_type=([^&]*)", unquote(string(manifest.get("request"))))
    capabilities = await server.capabilities()
    for kind in (each for each in RECORD_TYPES if not outputs[each]):
        if not capabilities.lists(kind):
            report.not_offered.add(kind)
        elif kind not in ",".join(asked).split(","):
            report.to_search.add(kind)
    return report


async def release_export(server: FhirServer, job: str) -> None:
    """Lets the server delete the files. They expire anyway, so a failure is no loss."""
    with suppress(SourceUnavailable):
        await server.send(Request(server.url(job), FHIR_JSON, "DELETE"))


async def _kick_off(server: FhirServer, path: str, parameters: dict[str, str]) -> str:
    request = Request(server.url(path, parameters), FHIR_JSON | {"Prefer": "respond-async"})
    answer = await _when_it_suits(
        server, request, server.clock.now() + server.limits.export_seconds
    )
    if answer.status != 202 or not (job := answer.headers.get("Content-Location")):
        raise SourceUnavailable("bad_answer")
    return str(server.url(str(resolved(answer.url, job))))


async def _when_it_suits(server: FhirServer, request: Request, deadline: float) -> Answer:
    """An export has the time for a wait that would be too long for any other request."""

    def is_long(failure: SourceUnavailable) -> bool:
        return failure.retryable and (failure.retry_after or 0) > server.limits.longest_wait_seconds

    async def sleep(seconds: float) -> None:
        if server.clock.now() + seconds > deadline:
            raise SourceUnavailable("export_too_slow")
        await server.clock.sleep(seconds)

    send = partial(server.send, request)
    return await retry(send, SourceUnavailable, is_long, wait=retry_after, sleep=sleep)


async def _manifest(server: FhirServer, job: str) -> Json:
    request = Request(server.url(job), {"Accept": "application/json"}, meaning=_of_the_job)
    (shortest, longest), failures = _POLL_SECONDS, 0
    wait, deadline = shortest, server.clock.now() + server.limits.export_seconds
    while server.clock.now() < deadline:
        try:
            answer = await _when_it_suits(server, request, deadline)
        except SourceUnavailable as failure:
            if failure.code == "not_found":
                raise SourceUnavailable("export_expired", retryable=True) from None
            # Hours of the server's work shouldn't be lost to a restart of its gateway.
            failures += failure.code != "rate_limited"
            if not failure.retryable or failures == _MOST_FAILED_POLLS:
                raise
            asked = failure.retry_after
        else:
            if answer.status != 202:
                if not isinstance((manifest := answer.json()).get("output"), list):
                    raise SourceUnavailable("bad_answer")
                return manifest
            asked, failures = answer.retry_after, 0
        pause = max(wait if asked is None else asked, shortest)
        await server.clock.sleep(min(pause, deadline - server.clock.now()))
        wait = min(wait * 2, longest)
    raise SourceUnavailable("export_too_slow")


def _of_the_job(answer: Answer) -> SourceUnavailable | None:
    """A failed job answers each poll with an error. 502 to 504 are a gateway's."""
    if answer.status not in (400, 422, 500):
        return None
    codes: set[str] = set()
    with suppress(SourceUnavailable):
        codes = {string(issue.get("code")) for issue in mappings(answer.json().get("issue"))}
    if codes & _PASSING:
        return SourceUnavailable("server_error", retryable=True)
    return SourceUnavailable("export_failed", answer.status == 500 and codes <= _PERHAPS_PASSING)


async def _add_errors(
    server: FhirServer, manifest: Json, report: ExportReport, with_token: bool
) -> None:
    for error in mappings(manifest.get("error")) + mappings(manifest.get("outcome")):
        try:
            with scratch_file() as file:
                await _download(server, error, file, with_token)
                await asyncio.to_thread(report.add, _resources(file))
        except SourceUnavailable:
            report.everyone.unavailable.update(RECORD_TYPES)
            return


async def _download_type(
    server: FhirServer,
    kind: str,
    outputs: list[Json],
    folder: Path,
    create: Create,
    with_token: bool,
) -> set[str]:
    """Returns the ids of the Patients that came. File names are ours, never the server's."""
    paths = [folder / f"{kind}.{number:05}.ndjson" for number in range(len(outputs))]
    patients: set[str] = set()
    try:
        for output, path in zip(outputs, paths, strict=True):
            with create(path) as file:
                await _download(server, output, file, with_token)
                count = await asyncio.to_thread(_count, file, kind, patients)
            if isinstance(stated := output.get("count"), int) and count < stated:
                raise SourceUnavailable("incomplete", retryable=True)
            if not count:
                path.unlink()
    except (SourceUnavailable, OSError) as error:
        for path in paths:
            path.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise SourceUnavailable("no_room") from None
        raise
    return patients


async def _download(server: FhirServer, output: Json, file: BinaryIO, with_token: bool) -> None:
    if not (link := string(output.get("url"))):
        raise SourceUnavailable("bad_link")
    request = Request(server.url(link), {"Accept": "application/fhir+ndjson"}, file=file)
    await server.send(request, with_token=with_token)


def _count(file: BinaryIO, kind: str, patients: set[str]) -> int:
    count = 0
    for resource in _resources(file):
        if resource.get("resourceType") != kind:
            raise SourceUnavailable("wrong_resource")
        if kind == "Patient":
            patients.add(Entry(resource).key.partition("/")[2])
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

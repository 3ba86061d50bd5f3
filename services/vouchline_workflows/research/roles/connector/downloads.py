"""Downloads from the origins that a site allows. One that is cut off goes on where it stopped."""

import asyncio
import functools
import hashlib
import ssl
from collections import defaultdict
from collections.abc import Iterable
from email.utils import parsedate_to_datetime
from pathlib import Path

import httpx

from vouchline_shared.addresses import is_loopback
from vouchline_shared.paths import cache_dir
from vouchline_shared.retrying import retry
from vouchline_shared.sources.failures import SourceUnavailable, failure_for
from vouchline_shared.sources.origins import origin_of, resolved
from vouchline_workflows.research.models.artifacts import Download
from vouchline_workflows.research.settings import DownloadSettings
from vouchline_workflows.research.tools import Address, Downloaded

SETTING = DownloadSettings.variable("download_origins")
MOST_BYTES = 300 * 2**20
TRIES_WITHOUT_PROGRESS = 3
_MOST_REDIRECTS = 5
_CAUSES = {
    "origin_not_configured": f"It leads to an origin that {SETTING} doesn't list.",
    "too_large": f"It is larger than {MOST_BYTES >> 20} MB.",
}


class Downloads:
    def __init__(self, origins: Iterable[httpx.URL], folder: Path) -> None:
        self._origins = {*map(origin_of, origins)}
        self._folder = folder
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @classmethod
    def from_environment(cls) -> "Downloads":
        return cls(DownloadSettings().download_origins, cache_dir() / "downloads")

    async def fetch(self, address: Address) -> Downloaded:
        """A fault that won't pass is the answer. One that may is raised, for another attempt."""
        name = hashlib.sha256(address.url.encode()).hexdigest()
        async with self._turns[name]:
            partial, log = _Partial(self._folder / name), list[str]()
            try:
                url = resolved(httpx.URL("https://invalid"), address.url)
                headers = await self._until_whole(url, partial, log)
            except SourceUnavailable as failure:
                if failure.retryable:
                    raise
                cause = _CAUSES.get(failure.code, f"It could not be downloaded: {failure.code}.")
                return Downloaded(file=None, log=(*log, cause))
            content = await asyncio.to_thread(partial.take)
        changed = headers.get("Last-Modified")
        return Downloaded(
            file=Download.of(url.path.rpartition("/")[2] or "download", content),
            version=headers.get("ETag", "").strip('"'),
            date=_day(changed) if changed else "",
            log=(*log, f"Downloaded {len(content):,} bytes."),
        )

    async def _until_whole(
        self, url: httpx.URL, partial: "_Partial", log: list[str]
    ) -> httpx.Headers:
        for _ in range(1 + _MOST_REDIRECTS):
            if origin_of(url) not in self._origins:
                raise SourceUnavailable("origin_not_configured")
            try:
                answer = await retry(
                    functools.partial(self._ask, url, partial, log),
                    (httpx.HTTPError, SourceUnavailable),
                    lambda error: isinstance(error, httpx.HTTPError) or error.retryable,
                    after=lambda _: partial.count_try(),
                    wait=lambda _: 0.5 * partial.idle_tries,
                    stop=lambda _: partial.idle_tries >= TRIES_WITHOUT_PROGRESS,
                )
            except httpx.HTTPError:
                raise SourceUnavailable("interrupted", retryable=True) from None
            if answer.is_success:
                return answer.headers
            url = resolved(url, answer.headers.get("Location", ""))
        raise failure_for(answer.status_code)

    async def _ask(self, url: httpx.URL, partial: "_Partial", log: list[str]) -> httpx.Response:
        # Ranges and checksums are about the file's own bytes.
        asked = {"User-Agent": "Vouchline", "Accept-Encoding": "identity"}
        if (have := partial.size) and partial.version:
            asked |= {"Range": f"bytes={have}-", "If-Range": partial.version}
        async with (
            httpx.AsyncClient(
                verify=ssl.create_default_context(), trust_env=not is_loopback(str(url)), timeout=60
            ) as client,
            client.stream("GET", url, headers=asked) as answer,
        ):
            status, sent = answer.status_code, answer.headers.get("Content-Range", "")
            if status == 416 or (status == 206 and not sent.startswith(f"bytes {have}-")):
                partial.restart("")
                raise httpx.ProtocolError("another range")
            if answer.is_redirect:
                return answer
            if not answer.is_success:
                raise failure_for(status)
            if status == 206:
                log.append(f"Resumed at byte {have:,}.")
            else:
                tag = answer.headers.get("ETag", "W/")
                partial.restart(answer.headers.get("Last-Modified", "") if "W/" in tag[:2] else tag)
            async for chunk in answer.aiter_raw():
                partial.add(chunk)
            return answer


class _Partial:
    """What has arrived, and the version of the file that it belongs to."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._content, self._version = path, path.with_suffix(".version")
        self._furthest, self.idle_tries = self.size, 0

    def count_try(self) -> None:
        self.idle_tries = 0 if self.size > self._furthest else self.idle_tries + 1
        self._furthest = max(self._furthest, self.size)

    @property
    def size(self) -> int:
        return self._content.stat().st_size if self._content.exists() else 0

    @property
    def version(self) -> str:
        return self._version.read_text() if self._version.exists() else ""

    def restart(self, version: str) -> None:
        self._content.write_bytes(b"")
        self._version.write_text(version)

    def add(self, chunk: bytes) -> None:
        if self.size + len(chunk) > MOST_BYTES:
            self.take()
            raise SourceUnavailable("too_large")
        with self._content.open("ab") as file:
            file.write(chunk)

    def take(self) -> bytes:
        content = self._content.read_bytes()
        self._content.unlink()
        self._version.unlink()
        return content


def _day(written: str) -> str:
    try:
        return parsedate_to_datetime(written).date().isoformat()
    except ValueError:
        return ""

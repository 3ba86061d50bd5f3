"""HTTP to a source: only to configured origins, with bounded retries, time and size."""

import asyncio
import io
import random
import ssl
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC
from email.utils import parsedate_to_datetime
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import BinaryIO

import httpx
import orjson
from tenacity import stop_after_attempt, wait_exponential

from vouchline_contracts.model import Json
from vouchline_shared.addresses import is_loopback
from vouchline_shared.inputs.limits import MEGABYTE
from vouchline_shared.retrying import retry, retry_after
from vouchline_shared.sources.failures import SourceUnavailable, failure_for
from vouchline_shared.sources.origins import origin_of, resolved
from vouchline_shared.sources.urllib_transport import UrllibTransport

_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 5
Fields = Callable[[], Awaitable[Mapping[str, str]]]


@dataclass(frozen=True)
class Limits:
    tries: int = 4
    first_wait_seconds: float = 0.5
    # A server that asks for a longer wait isn't asked again.
    longest_wait_seconds: float = 120
    silence_seconds: float = 60
    answer_seconds: float = 120
    answer_bytes: int = 128 * MEGABYTE
    file_bytes: int = 64 * 1024 * MEGABYTE
    pages: int = 2000
    export_seconds: float = 23 * 3600


@dataclass(frozen=True)
class Clock:
    now: Callable[[], float] = time.monotonic
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep


@dataclass(frozen=True, repr=False)
class Request:
    url: httpx.URL
    headers: Mapping[str, str]
    method: str = "GET"
    # Both are made anew for each try: a token expires, and a signed assertion serves once.
    credentials: Fields | None = None
    form: Fields | None = None
    # Takes the body in place of memory.
    file: BinaryIO | None = None
    most_bytes: int | None = None
    # Where a failed answer means something else than its status does. It is given the body.
    meaning: Callable[["Answer"], SourceUnavailable | None] | None = None


@dataclass(frozen=True, repr=False)
class Answer:
    url: httpx.URL
    status: int
    headers: httpx.Headers
    body: bytes = b""

    def json(self) -> Json:
        try:
            content = orjson.loads(self.body.removeprefix(b"\xef\xbb\xbf"))
        except orjson.JSONDecodeError:
            content = None
        if not isinstance(content, dict):
            raise SourceUnavailable("bad_answer", retryable=True)
        return content

    @property
    def retry_after(self) -> float | None:
        """In seconds, whether the server gave those or a date."""
        written = self.headers.get("Retry-After", "").strip()
        try:
            if written.isdecimal():
                return float(written)
            moment = parsedate_to_datetime(written)
            return max(0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
        except (ValueError, OverflowError):
            return None


class Transport:
    def __init__(
        self,
        allowed: Iterable[httpx.URL],
        limits: Limits,
        clock: Clock,
        gap_seconds: float = 0,
        *,
        by_urllib: bool = False,
    ) -> None:
        """`gap_seconds` is the least time from one request's start to the next one's."""
        self._by_urllib = by_urllib
        self._origins = frozenset(map(origin_of, allowed))
        self._limits = limits
        self._clock = clock
        self._gap_seconds = gap_seconds
        self._next_turn = clock.now()
        self._clients: dict[bool, httpx.AsyncClient] = {}

    async def aclose(self) -> None:
        while self._clients:
            await self._clients.popitem()[1].aclose()

    def require_configured(self, url: httpx.URL) -> None:
        if origin_of(url) not in self._origins:
            raise SourceUnavailable("origin_not_configured")

    async def send(self, request: Request) -> Answer:
        """A successful answer, or SourceUnavailable."""
        limits, first = self._limits, self._limits.first_wait_seconds
        backoff, is_last = wait_exponential(first), stop_after_attempt(limits.tries)
        return await retry(
            lambda: self._send_once(request),
            SourceUnavailable,
            # A sign-in has had its own tries.
            lambda failure: failure.retryable and not failure.code.startswith("sign_in_"),
            wait=lambda state: retry_after(state, backoff(state) * random.uniform(1, 1.5)),
            stop=lambda state: is_last(state) or state.upcoming_sleep > limits.longest_wait_seconds,
            sleep=self._clock.sleep,
        )

    async def _send_once(self, request: Request) -> Answer:
        try:
            answer = await self._follow(request)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, TimeoutError) as error:
            failure = _failure_from(error)
        else:
            if 200 <= answer.status < 300:
                return answer
            failure = (request.meaning and request.meaning(answer)) or failure_for(answer.status)
            failure.retry_after = answer.retry_after
        # Raised out here, so that it doesn't carry the library's error, which names the URL.
        raise failure

    async def _follow(self, request: Request) -> Answer:
        for _ in range(1 + _MOST_REDIRECTS):
            answer = await self._exchange(request)
            if answer.status not in _REDIRECTS or request.method != "GET":
                return answer
            target = resolved(request.url, answer.headers.get("Location", ""))
            if origin_of(target) != origin_of(request.url):
                request = replace(request, credentials=None)
            request = replace(request, url=target)
        raise SourceUnavailable("redirect_loop")

    async def _exchange(self, request: Request) -> Answer:
        self.require_configured(request.url)
        await self._wait_for_turn()
        headers = {
            **request.headers,
            **(await request.credentials() if request.credentials else {}),
        }
        form = await request.form() if request.form else None
        http = self._client(is_loopback(str(request.url)))
        async with (
            asyncio.timeout(None if request.file else self._limits.answer_seconds),
            http.stream(request.method, request.url, headers=headers, data=form) as response,
        ):
            body = io.BytesIO()
            if response.is_success and request.file:
                await _receive(response, request.file, self._limits.file_bytes)
            elif response.is_success or request.meaning:
                await _receive(response, body, request.most_bytes or self._limits.answer_bytes)
            return Answer(request.url, response.status_code, response.headers, body.getvalue())

    async def _wait_for_turn(self) -> None:
        now = self._clock.now()
        turn = max(now, self._next_turn)
        self._next_turn = turn + self._gap_seconds
        if turn > now:
            await self._clock.sleep(turn - now)

    def _client(self, is_local: bool) -> httpx.AsyncClient:
        if is_local not in self._clients:
            self._clients[is_local] = httpx.AsyncClient(
                headers={
                    "User-Agent": "Vouchline (clinical trial pre-screening)",
                    "Accept-Encoding": "gzip",
                },
                # Cookies ignore ports, so one would carry a session to another origin.
                cookies=CookieJar(DefaultCookiePolicy(allowed_domains=())),
                follow_redirects=False,
                trust_env=not is_local,
                # The system's authorities, which include a hospital's own.
                verify=ssl.create_default_context(),
                timeout=httpx.Timeout(self._limits.silence_seconds, connect=10),
                transport=self._urllib(is_local) if self._by_urllib else None,
            )
        return self._clients[is_local]

    def _urllib(self, is_local: bool) -> UrllibTransport:
        size, seconds = self._limits.answer_bytes, self._limits.answer_seconds
        return UrllibTransport(use_proxy=not is_local, most_bytes=size, most_seconds=seconds)


async def _receive(response: httpx.Response, into: BinaryIO, most_bytes: int) -> None:
    # Compression in layers could fill the memory from a single chunk.
    if "," in response.headers.get("Content-Encoding", ""):
        raise SourceUnavailable("bad_answer")
    into.seek(0)
    into.truncate()
    async for chunk in response.aiter_bytes():
        if into.tell() + len(chunk) > most_bytes:
            raise SourceUnavailable("too_large")
        into.write(chunk)


def _failure_from(error: BaseException) -> SourceUnavailable:
    if isinstance(error, httpx.InvalidURL | UnicodeError):
        return SourceUnavailable("bad_link")
    if isinstance(error, httpx.TimeoutException | TimeoutError):
        return SourceUnavailable("timeout", retryable=True)
    cause: BaseException | None = error
    while cause := cause and (cause.__cause__ or cause.__context__):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return SourceUnavailable("untrusted_certificate")
    is_connecting = isinstance(error, httpx.ConnectError | httpx.ProxyError)
    return SourceUnavailable("unreachable" if is_connecting else "interrupted", retryable=True)

"""The HTTP API as the commands use it."""

import ssl
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from urllib.parse import quote

import httpx
import orjson

from vouchline_contracts.api import RunView
from vouchline_contracts.model import Model
from vouchline_deploy.local.home import Home
from vouchline_services.cli.settings import ClientSettings
from vouchline_shared.addresses import may_use_proxy, trusting
from vouchline_shared.errors import InputError, VouchlineError
from vouchline_shared.paths import home_dir

T = TypeVar("T")
M = TypeVar("M", bound=Model)
WAIT_SECONDS = 20
_CALLERS_FAULT = (400, 404, 409, 410, 413, 415, 422)
_PASSING = (429, 502, 503, 504)


class Unanswered(VouchlineError):
    """The stack is down or overloaded, so the same call may work later."""


class Refused(InputError):
    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class Api:
    def __init__(self) -> None:
        home = Home(home_dir())
        self.url = _url(home)
        self.token = _token(home, self.url)
        self._http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"},
            timeout=httpx.Timeout(600, connect=10),
            trust_env=may_use_proxy(self.url),
            # Loading the certificates takes longer than most commands.
            verify=self.url.startswith("https:") and (trusted_by(home) or True),
        )

    def call(self, method: str, path: str, body: object = None, **query: Any) -> Any:
        with self.stream(method, path, body, **query) as response:
            return orjson.loads(response.read())

    def get(self, model: type[M], path: str, **query: Any) -> M:
        return model.model_validate(self.call("GET", path, **query))

    def post(self, model: type[M], path: str, body: object = None) -> M:
        return model.model_validate(self.call("POST", path, body))

    @contextmanager
    def stream(
        self, method: str, path: str, body: object = None, **query: Any
    ) -> Iterator[httpx.Response]:
        try:
            content = None if body is None else orjson.dumps(body)
        except TypeError as error:
            raise InputError(f"This can't be sent as JSON: {error}.") from None
        given = {name: value for name, value in query.items() if value is not None}
        try:
            with self._http.stream(method, path, content=content, params=given) as response:
                if not response.is_success:
                    raise _error_from(response)
                yield response
        except httpx.TransportError as error:
            message = f"No answer from {self.url}: {error}"
            # The local stack may be back on another port.
            if not ClientSettings().url and (record := Home(home_dir()).running()):
                self.url = record.url
                self._http.base_url = httpx.URL(record.url)
            raise Unanswered(message) from None

    def save(self, path: str, **query: Any) -> None:
        """Copies the answer to standard output as it comes."""
        with self.stream("GET", path, **query) as response:
            for chunk in response.iter_bytes():
                sys.stdout.buffer.write(chunk)

    def settled(self, answer: object) -> RunView:
        """The run, once it stops moving."""
        run = RunView.model_validate(answer)
        while run.status == "running":
            run = self.get(RunView, run_path(run.thread_id), wait=WAIT_SECONDS)
        return run


def retry_while_unanswered(call: Callable[[], T], seconds: float) -> T:
    """For a call that can be repeated safely."""
    from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

    stop, unanswered = stop_after_delay(seconds), retry_if_exception_type(Unanswered)
    return Retrying(retry=unanswered, stop=stop, wait=wait_fixed(1), reraise=True)(call)


def trusted_by(home: Home) -> ssl.SSLContext | None:
    """None leaves it to the system's certificate authorities."""
    record, settings = home.record(), ClientSettings()
    own = record and record.tls and settings.url in (None, record.url)
    default = str(home.credentials.tls.authority) if own else None
    return trusting(settings.tls_ca or default)


def run_path(thread_id: str) -> str:
    return f"/v1/workflows/{quoted(thread_id)}"


def quoted(thread_id: str) -> str:
    if not thread_id:
        raise InputError("The thread id is empty.")
    # Dots too, or a thread named ".." would be taken for a step up the path.
    return quote(thread_id, safe="", errors="replace").replace(".", "%2E")


def _url(home: Home) -> str:
    if url := ClientSettings().url:
        return url
    if record := home.running():
        return record.url
    raise VouchlineError(f"No stack is running in {home.path}. Start one with `up --detach`.")


def _token(home: Home, url: str) -> str:
    if token := ClientSettings().token:
        return token.get_secret_value()
    # A launcher's token is for its own stack, and is never sent to another address.
    record = home.record()
    if home.credentials.owner_token.is_file() and (record is None or record.url == url):
        return home.credentials.owner_token.read_text().strip()
    raise VouchlineError(f"Set VOUCHLINE_TOKEN to a token for {url}.")


def _error_from(response: httpx.Response) -> VouchlineError:
    try:
        problem = orjson.loads(response.read())
        detail, code = str(problem["detail"]), str(problem.get("code"))
    except (ValueError, KeyError, TypeError):
        detail, code = f"The server answered {response.status_code} {response.reason_phrase}.", ""
    if response.status_code in _CALLERS_FAULT:
        return Refused(detail, code)
    return Unanswered(detail) if response.status_code in _PASSING else VouchlineError(detail)

"""The chat completions API, as OpenAI-compatible servers offer it."""

import re

import httpx
import orjson

from vouchline_clinical.fhir.shapes import at, number, string
from vouchline_contracts.model import Json
from vouchline_shared.addresses import may_use_proxy
from vouchline_workflows.screening.language_model import replies
from vouchline_workflows.screening.settings import ModelSettings
from vouchline_workflows.screening.tools import ChatReply, ChatRequest

# The strictest first. Servers differ in which they take, and in how they refuse the others.
_FORMATS = ("json_schema", "json_object", None)
# Ollama's models think unless told not to, and the reply's tokens are gone before they answer.
_EFFORTS = ("none", None)
_ABOUT_EFFORT = re.compile(rb"reasoning|think", re.IGNORECASE)
_REFUSALS = (400, 415, 422, 500, 501)
_CONNECT_SECONDS = 10
_MOST_BYTES = 1_000_000


class Stopped(Exception):
    """The model is asked nothing more in this run. The message is fixed words for the reviewer."""


def open_http(settings: ModelSettings) -> httpx.AsyncClient:
    """Patient text goes to the configured address alone: never after a redirect, and never
    through a proxy that could read it."""
    key = {"Authorization": f"Bearer {settings.key.get_secret_value()}"} if settings.key else {}
    return httpx.AsyncClient(
        headers={"Accept-Encoding": "identity"} | key,
        follow_redirects=False,
        trust_env=may_use_proxy(str(settings.url)),
        # The run's time budget bounds the rest.
        timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
    )


class Chat:
    def __init__(self, settings: ModelSettings, http: httpx.AsyncClient) -> None:
        url = httpx.URL(str(settings.url))
        root = url.path.rstrip("/").removesuffix("/chat/completions")
        self._url = url.copy_with(path=f"{root}/chat/completions")
        self._name = settings.name
        self._http = http
        self._ways = [(effort, kind) for effort in _EFFORTS for kind in _FORMATS]

    async def ask(self, request: ChatRequest) -> ChatReply:
        status, body = await self._post(self._body(request))
        while status in _REFUSALS and len(self._ways) > 1:
            effort, _ = self._ways.pop(0)
            if effort and _ABOUT_EFFORT.search(body):
                del self._ways[: -len(_FORMATS)]
            status, body = await self._post(self._body(request))
        if status != 200:
            raise Stopped(f"its server answered with HTTP status {status}")
        return _reply(body)

    def _body(self, request: ChatRequest) -> Json:
        body: Json = {
            "model": self._name,
            "messages": [message.model_dump() for message in request.messages],
            "max_tokens": request.max_tokens,
            "temperature": 0,
        }
        effort, kind = self._ways[0]
        if effort:
            body["reasoning_effort"] = effort
        if kind:
            body["response_format"] = {"type": kind}
        if kind == "json_schema":
            body["response_format"][kind] = {"name": "action", "schema": request.reply_schema}
        return body

    async def _post(self, body: Json) -> tuple[int, bytes]:
        received = bytearray()
        try:
            async with self._http.stream("POST", self._url, json=body) as response:
                async for chunk in response.aiter_raw():
                    received += chunk
                    if len(received) > _MOST_BYTES:
                        raise Stopped("its server's answer was too long")
        except httpx.HTTPError:
            raise Stopped("its server could not be reached") from None
        return response.status_code, bytes(received)


def _reply(body: bytes) -> ChatReply:
    try:
        completion = orjson.loads(body)
    except orjson.JSONDecodeError:
        completion = None
    message = at(completion, "choices", 0, "message")
    if message is None:
        raise Stopped("its server's answer was not a chat completion")
    content = string(message, "content") or ""
    if at(completion, "choices", 0, "finish_reason") == "length":
        if not replies.without_thinking(content).strip():
            raise Stopped("its reply ran out of tokens while it was thinking; turn thinking off")
        content = replies.before_the_cut(content)
    return ChatReply(content=content, tokens=int(number(completion, "usage", "total_tokens") or 0))

"""The receiver of referrals. Requests are signed as Standard Webhooks describes."""

import base64
import hmac
import time

import httpx

from vouchline_shared.addresses import is_loopback
from vouchline_workflows.screening.settings import WebhookSettings


class NotDelivered(Exception):
    """The receiver certainly doesn't have it. The message is a code."""


class Webhook:
    def __init__(self, url: httpx.URL, secret: bytes) -> None:
        self._url, self._secret = url, secret
        # The tool's manifest sets the time limit. Failing to connect is told apart from it.
        timeout = httpx.Timeout(None, connect=3)
        self._http = httpx.AsyncClient(timeout=timeout, trust_env=not is_loopback(str(url)))

    @classmethod
    def from_environment(cls) -> "Webhook | None":
        settings = WebhookSettings()
        return cls(settings.url, settings.signing_key) if settings.url else None

    async def send(self, key: str, body: bytes) -> None:
        """Raises TimeoutError when there is no telling whether the receiver has it."""
        headers = self._signed(key, body) | {"Content-Type": "application/json"}
        try:
            answer = await self._http.post(self._url, content=body, headers=headers)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise NotDelivered("unreachable") from None
        except httpx.HTTPError:
            raise TimeoutError from None
        # A gateway's error, or a crash, may come after the work was done; 409 says that it is
        # being done, or was.
        if answer.is_server_error or answer.status_code in (408, 409):
            raise TimeoutError
        if not answer.is_success:
            raise NotDelivered(f"refused_{answer.status_code}")

    async def has_received(self, key: str) -> bool | None:
        """None unless it answers in so many words. A 404 may only mean that it can't be asked."""
        url = self._url.copy_with(path=f"{self._url.path.rstrip('/')}/{key}")
        try:
            answer = await self._http.get(url, headers=self._signed(key, b""))
            received = answer.raise_for_status().json()["received"]
        except (httpx.HTTPError, ValueError, KeyError, TypeError):
            return None
        return received if isinstance(received, bool) else None

    def _signed(self, key: str, body: bytes) -> dict[str, str]:
        now = str(int(time.time()))
        signature = hmac.digest(self._secret, f"{key}.{now}.".encode() + body, "sha256")
        return {
            "Idempotency-Key": key,
            "webhook-id": key,
            "webhook-timestamp": now,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }

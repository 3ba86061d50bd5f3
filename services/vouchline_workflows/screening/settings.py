"""What a site may set for screening."""

import base64
from pathlib import Path
from typing import Annotated, Self

import httpx
from pydantic import Field, PlainValidator, SecretStr, field_validator, model_validator

from vouchline_sdk.settings import Settings, Token
from vouchline_shared.addresses import is_loopback, require_private_channel
from vouchline_shared.sources.origins import ApiRoot


class RegistrySettings(Settings):
    """The trial registry"""

    model_config = {"env_prefix": "VOUCHLINE_REGISTRY_"}

    url: ApiRoot = Field(
        httpx.URL("https://clinicaltrials.gov/api/v2"), description="The API's root, or a mirror's."
    )
    per_minute: int = Field(
        50, ge=1, le=999_999, description="Most requests a minute from one process, with retries."
    )


class RankingSettings(Settings):
    """Ranking"""

    embedding_model: str | None = Field(
        None,
        description="The folder of an ONNX sentence model, or `off` to rank by words alone. "
        "Otherwise all-MiniLM-L6-v2 is downloaded.",
    )


class IndexSettings(Settings):
    """The index of trials"""

    index_dir: Path = Field(description="Retrieval's own folder.")


class RequesterSettings(Settings):
    """Requests over NATS"""

    requester_url: SecretStr | None = Field(
        None, description="For `request`: another stack's NATS address, with the password."
    )


def _web_address(written: object) -> httpx.URL:
    invalid = ValueError("must be an address such as http://127.0.0.1:8080/v1")
    try:
        url = httpx.URL(str(written))
    except httpx.InvalidURL:
        raise invalid from None
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 2**16:
        raise invalid
    return url


_WebAddress = Annotated[httpx.URL, PlainValidator(_web_address)]


class ModelName(Settings):
    """The optional language model"""

    model_config = {"env_prefix": "VOUCHLINE_MODEL_"}

    name: str = Field("", description="The request's `model`. It is needed with the address.")


class ModelSettings(ModelName):
    """Asking the language model"""

    url: _WebAddress | None = Field(
        None, description="The API's root, such as `http://127.0.0.1:8080/v1`. Unset, none is used."
    )
    key: Token | None = Field(None, description="It is sent as a bearer token.")
    allow_remote: bool = Field(
        False, description="`1` lets patient text go to an address that isn't loopback."
    )
    # These stay inside the tools' `max_calls` and the step's deadline, so a budget ends first.
    max_steps: int = Field(4, ge=1, le=10, description="Replies for one criterion.")
    max_criteria: int = Field(20, ge=1, le=200, description="Criteria for one run.")
    max_tokens: int = Field(60_000, ge=1, le=10_000_000, description="Tokens for one run.")
    max_seconds: float = Field(120, gt=0, le=600, description="Time for one run.")

    @property
    def is_local(self) -> bool:
        return is_loopback(str(self.url))

    @model_validator(mode="after")
    def _may_be_asked(self) -> Self:
        self.needs("url", "name")
        if self.url and not self.is_local and not self.allow_remote:
            raise ValueError(
                f"{self.variable('url')} points to {self.url.host}, which is not a loopback "
                f"address, and the model would get patient text. Set "
                f"{self.variable('allow_remote')}=1 to allow that"
            )
        return self


class WebhookAddress(Settings):
    """Referrals"""

    model_config = {"env_prefix": "VOUCHLINE_WEBHOOK_"}

    url: _WebAddress | None = Field(
        None, description="Where referrals are sent: an `https://` address, or one on this machine."
    )

    @field_validator("url")
    @classmethod
    def _is_private(cls, url: httpx.URL | None) -> httpx.URL | None:
        if url:
            require_private_channel(cls.variable("url"), str(url))
        return url


class WebhookSettings(WebhookAddress):
    """Signing referrals"""

    secret: SecretStr | None = Field(
        None, description="24 bytes or more in base64, with or without `whsec_` before it."
    )

    @property
    def signing_key(self) -> bytes:
        written = self.secret.get_secret_value() if self.secret else ""
        try:
            return base64.b64decode(written.removeprefix("whsec_"), validate=True)
        except ValueError:
            return b""

    @model_validator(mode="after")
    def _can_sign(self) -> Self:
        self.needs("url", "secret")
        if self.url and len(self.signing_key) < 24:
            raise ValueError(f"{self.variable('secret')} must be 24 bytes or more, in base64")
        return self

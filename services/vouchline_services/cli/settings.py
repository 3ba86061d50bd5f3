"""Which stack a command talks to."""

from pydantic import Field, field_validator

from vouchline_shared.settings import Token, TrustSettings


class ClientSettings(TrustSettings):
    """Commands"""

    url: str | None = Field(None, description="The API of a stack other than the home's.")
    token: Token | None = Field(None, description="The token to use in place of the owner's.")
    published_url: str | None = Field(
        None, description="The API's address for links that a command prints, if it differs."
    )
    published_nats: str | None = Field(None, description="The same for NATS, as HOST:PORT.")

    @field_validator("url")
    @classmethod
    def _is_http(cls, url: str | None) -> str | None:
        if url and not url.startswith(("http://", "https://")):
            raise ValueError("should begin with http:// or https://")
        return url and url.rstrip("/")

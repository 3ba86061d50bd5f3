"""What review is told: by a site, and by the launcher or Compose."""

from typing import Self

from pydantic import Field, SecretStr, model_validator

from vouchline_shared.addresses import require_private_channel
from vouchline_shared.settings import Port, Settings


class AccessSettings(Settings):
    """The API and the pages"""

    public_url: str | None = Field(
        None, description="The address that browsers use, when a proxy is in front."
    )
    rate_limit: float = Field(500, gt=0, description="Calls a second that one token may make.")


class SignOnSettings(Settings):
    """Single sign-on"""

    model_config = {"env_prefix": "VOUCHLINE_OIDC_"}

    issuer: str = Field("", description="The provider. Its keys are found by discovery.")
    audience: str = Field("", description="The `aud` that a token must have.")
    roles_claim: str = Field(
        "roles", description="The claim that lists roles, such as `realm_access.roles`."
    )
    client_id: str | None = Field(None, description="With it, the pages offer single sign-on.")
    client_secret: SecretStr | None = Field(None, description="For a confidential client.")
    scope: str = Field("openid profile", description="The scopes to ask for.")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        self.needs("issuer", "audience")
        if self.issuer:
            require_private_channel(self.variable("issuer"), self.issuer)
        return self


class StackSettings(Settings):
    """What review knows of its stack"""

    demo: bool = Field(False, description="Serves the synthetic cases, which need no token.")
    synthetic_data: bool = Field(False, description="Imports the synthetic trials and patients.")
    left_out: str = Field(
        "", description="The groups of roles that don't run, with commas between."
    )
    trace_url: str | None = Field(None, description="A link to a trace, with `{trace_id}` in it.")


class HttpSettings(Settings):
    """Where review listens"""

    http_host: str = Field("127.0.0.1", description="The address.")
    http_port: Port = Field(description="The port.")
    http_shared: bool = Field(False, description="Whether several replicas listen on that port.")
    tls_cert: str | None = Field(None, description="The certificate's file, for HTTPS.")
    tls_key: str | None = Field(None, description="The file of its private key.")

"""Typed settings from the environment, and those that every service has."""

import re
import ssl
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from vouchline_shared.addresses import trusting
from vouchline_shared.errors import InputError, VouchlineError


class Settings(BaseSettings):
    """Making one reads the environment. An error names the variable, and never its value."""

    model_config = SettingsConfigDict(env_prefix="VOUCHLINE_", frozen=True, defer_build=True)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            fault = error.errors(include_input=False)[0]
            said = re.sub("^(Value error,|Input|String|Value) ", "", fault["msg"])
            named = f"{self.variable(str(fault['loc'][0]))} " if fault["loc"] else ""
            if fault["type"] == "missing":
                raise VouchlineError(f"{named}is not set.") from None
            raise InputError(f"{named}{said}.") from None

    @model_validator(mode="before")
    @classmethod
    def _blank_is_unset(cls, given: dict[str, Any]) -> dict[str, Any]:
        trimmed = {name: v.strip() if isinstance(v, str) else v for name, v in given.items()}
        return {name: value for name, value in trimmed.items() if value != ""}

    @classmethod
    def variable(cls, field: str) -> str:
        """The name in the environment."""
        if field not in cls.model_fields:
            return field  # An error gives an alias as it is.
        alias = cls.model_fields[field].validation_alias
        return (alias if isinstance(alias, str) else cls.model_config["env_prefix"] + field).upper()

    def needs(self, field: str, *others: str) -> None:
        """For a validator: if `field` is set, the others must be."""
        for other in others:
            if getattr(self, field) and not getattr(self, other):
                named = self.variable
                raise ValueError(f"{named(field)} is set, so {named(other)} must be set too")


def _fits_a_header(secret: SecretStr) -> SecretStr:
    if not re.fullmatch("[!-~]+", secret.get_secret_value()):
        raise ValueError("may hold only ASCII characters, and no spaces")
    return secret


Token = Annotated[SecretStr, AfterValidator(_fits_a_header)]
Port = Annotated[int, Field(ge=0, le=65535)]


class TrustSettings(Settings):
    """Certificates"""

    tls_ca: str | None = Field(
        None,
        description="The file of the authority that the stack's certificates are checked against. "
        "With it, NATS and PostgreSQL must use TLS.",
    )

    @cached_property
    def tls(self) -> ssl.SSLContext | None:
        return trusting(self.tls_ca)


class NatsSettings(TrustSettings):
    """NATS"""

    nats_url: str = Field(description="The servers' addresses, with commas between.")


class DatabaseSettings(Settings):
    """PostgreSQL"""

    database_url: str | None = Field(
        None,
        description="The database's address, without a user or password. If it is set, `backup`, "
        "`restore`, `rebuild` and `prune` go there, and not to the home's own servers.",
    )


class ServerSettings(NatsSettings, DatabaseSettings):
    database_url: str


class ServiceSettings(ServerSettings):
    """Every service"""

    # Given by the command line.
    role: str
    secrets_dir: Path = Field(description="The folder with the service's passwords and keys.")
    health_host: str = Field("127.0.0.1", description="Where `/ready` and `/metrics` listen.")
    health_port: Port = Field(0, description="Their port. 0 picks a free one.")

    def secret(self, name: str) -> str:
        try:
            return (self.secrets_dir / name).read_text().strip()
        except OSError as error:
            raise VouchlineError(f"Can't read the secret {error.filename}.") from error


def database_user(role: str) -> str:
    return f"vouchline_{role}"

"""What each service is told, under the launcher and under Compose alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath

from vouchline_deploy.credentials import TlsFiles
from vouchline_shared.errors import VouchlineError
from vouchline_shared.plugins import imported, installed, outside, registry
from vouchline_shared.settings import Settings

DATABASE = "vouchline"


def settings_of(role: str) -> list[type[Settings]]:
    """What a site may set for the role."""
    loaded = (imported(ref, f"The role {role}") for ref in registry().services[role].settings)
    classes = [each for one in loaded for each in (one if isinstance(one, tuple) else (one,))]
    if not all(isinstance(each, type) and issubclass(each, Settings) for each in classes):
        raise VouchlineError(f"The settings of the role {role} should be subclasses of Settings.")
    return classes


def variables_of(role: str) -> list[str]:
    names = (each.variable(name) for each in settings_of(role) for name in each.model_fields)
    return [*dict.fromkeys(names)]


def inherited(environment: Mapping[str, str], role: str | None) -> dict[str, str]:
    """Without what is meant for others, so that a secret reaches only those who need it."""
    declared = (name for each in registry().services for name in variables_of(each))
    withheld = {*declared, "VOUCHLINE_TOKEN", "VOUCHLINE_REQUESTER_URL", "VOUCHLINE_TLS_CA"}
    own = variables_of(role) if role else ()
    # The settings of a plugin that is left out are known by their prefix alone.
    left_out = tuple(
        f"VOUCHLINE_{name.upper()}_" for name in installed().keys() - registry().plugins.keys()
    )
    return {
        name: value
        for name, value in environment.items()
        if name.upper() in own or not (name.upper() in withheld or name.startswith(left_out))
    }


def replica_name(name: str, replica: int) -> str:
    return name if replica == 1 else f"{name}-{replica}"


@dataclass(frozen=True)
class Wiring:
    nats_address: str
    postgres_address: str
    home: PurePath
    http_host: str
    http_port: int
    tls: TlsFiles | None = None
    # Settings that name a site's own servers, in place of those at the addresses.
    elsewhere: Mapping[str, str] = field(default_factory=dict)

    def servers(self) -> dict[str, str]:
        own = {
            "VOUCHLINE_HOME": str(self.home),
            "VOUCHLINE_NATS_URL": f"{'tls' if self.tls else 'nats'}://{self.nats_address}",
            "VOUCHLINE_DATABASE_URL": f"postgresql://{self.postgres_address}/{DATABASE}",
        } | ({"VOUCHLINE_TLS_CA": str(self.tls.authority)} if self.tls else {})
        if named := ",".join(each.name for each in outside()):
            own["VOUCHLINE_PLUGINS"] = named
        return own | dict(self.elsewhere)

    def service(self, role: str, health_port: int, replica: int = 1) -> dict[str, str]:
        environment = self.servers() | {
            "VOUCHLINE_SECRETS_DIR": str(self.home / "secrets" / role),
            "VOUCHLINE_HEALTH_PORT": str(health_port),
        }
        if role == "review":
            environment["VOUCHLINE_HTTP_HOST"] = self.http_host
            environment["VOUCHLINE_HTTP_PORT"] = str(self.http_port)
        if role == "review" and self.tls:
            environment["VOUCHLINE_TLS_CERT"] = str(self.tls.certificate)
            environment["VOUCHLINE_TLS_KEY"] = str(self.tls.key)
        declared = registry().services[role]
        for variable, folder in declared.caches.items():
            environment[variable] = str(self.home / replica_name(folder, replica))
        return environment | dict(declared.environment)

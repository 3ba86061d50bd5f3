"""What each service is told, under the launcher and under Compose alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath

from vouchline_deploy.credentials import TlsFiles
from vouchline_shared.plugins import outside, registry
from vouchline_workflows.handover.models.summary import SECTIONS

DATABASE = "vouchline"
_FHIR_ACCESS = ("TOKEN", "CLIENT_ID", "KEY", "KEY_ID", "SCOPE", "TOKEN_URL", "ORIGINS")
_KEYED_DATABASES = ("PUBMED", "CROSSREF", "OPENALEX")
# What a site may set, and the services that get it. Secrets among these reach no other service.
SITE_SETTINGS: dict[str, tuple[str, ...]] = {
    "VOUCHLINE_WEBHOOK_URL": ("review", "governance"),
    "VOUCHLINE_WEBHOOK_SECRET": ("governance",),
    "VOUCHLINE_OIDC_ISSUER": ("review",),
    "VOUCHLINE_OIDC_AUDIENCE": ("review",),
    "VOUCHLINE_OIDC_ROLES_CLAIM": ("review",),
    "VOUCHLINE_OIDC_CLIENT_ID": ("review",),
    "VOUCHLINE_OIDC_CLIENT_SECRET": ("review",),
    "VOUCHLINE_OIDC_SCOPE": ("review",),
    "VOUCHLINE_PUBLIC_URL": ("review",),
    "VOUCHLINE_REGISTRY_URL": ("catalog",),
    "VOUCHLINE_REGISTRY_PER_MINUTE": ("catalog",),
    "VOUCHLINE_FHIR_URL": ("review", "intake", "handover"),
    **{f"VOUCHLINE_FHIR_{name}": ("intake", "handover") for name in _FHIR_ACCESS},
    "VOUCHLINE_HANDOVER_ON_FAILURE": ("handover",),
    **{
        f"VOUCHLINE_HANDOVER_{section.upper()}_{name}": ("handover",)
        for section in SECTIONS
        for name in ("URL", *_FHIR_ACCESS)
    },
    "VOUCHLINE_DOWNLOAD_ORIGINS": ("connector",),
    "VOUCHLINE_CONTACT_EMAIL": ("connector",),
    **{f"VOUCHLINE_{name}_URL": ("connector",) for name in ("EUROPEPMC", *_KEYED_DATABASES)},
    **{f"VOUCHLINE_{name}_KEY": ("connector",) for name in _KEYED_DATABASES},
    "VOUCHLINE_RATE_LIMIT": ("review",),
    "VOUCHLINE_EMBEDDING_MODEL": ("retrieval",),
} | {
    f"VOUCHLINE_MODEL_{name}": ("eligibility",)
    for name in ("URL", "NAME", "KEY", "ALLOW_REMOTE")
    + ("MAX_STEPS", "MAX_CRITERIA", "MAX_TOKENS", "MAX_SECONDS")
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

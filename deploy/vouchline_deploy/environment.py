"""What each service is told, under the launcher and under Compose alike."""

from dataclasses import dataclass
from pathlib import PurePath

DATABASE = "vouchline"


@dataclass(frozen=True)
class Wiring:
    nats_address: str
    postgres_address: str
    home: PurePath
    http_host: str
    http_port: int

    def servers(self) -> dict[str, str]:
        return {
            "VOUCHLINE_HOME": str(self.home),
            "VOUCHLINE_NATS_URL": f"nats://{self.nats_address}",
            "VOUCHLINE_DATABASE_URL": f"postgresql://{self.postgres_address}/{DATABASE}",
        }

    def service(self, role: str, health_port: int) -> dict[str, str]:
        environment = self.servers() | {
            "VOUCHLINE_SECRETS_DIR": str(self.home / "secrets" / role),
            "VOUCHLINE_HEALTH_PORT": str(health_port),
        }
        if role == "review":
            environment["VOUCHLINE_HTTP_HOST"] = self.http_host
            environment["VOUCHLINE_HTTP_PORT"] = str(self.http_port)
        if role == "retrieval":
            environment["VOUCHLINE_INDEX_DIR"] = str(self.home / "index")
        return environment

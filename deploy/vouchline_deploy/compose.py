"""Makes docker-compose.yml from the topology."""

from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

import yaml

from vouchline_contracts.model import Json
from vouchline_deploy.credentials import ADMIN
from vouchline_deploy.environment import DATABASE, Wiring, variables_of
from vouchline_shared.errors import InputError
from vouchline_shared.plugins import outside, registry
from vouchline_shared.settings import database_user

NATS_IMAGE = "nats:2.12.7-alpine"
POSTGRES_IMAGE = "postgres:17.6-alpine"
COLLECTOR_IMAGE = "otel/opentelemetry-collector:0.135.0"
JAEGER_IMAGE = "jaegertracing/jaeger:2.10.0"

HOME = PurePosixPath("/vouchline")
HEALTH_PORT = 8080
WIRING = Wiring("nats:4222", "postgres:5432", HOME, http_host="0.0.0.0", http_port=8000)
# It leads to NATS and PostgreSQL, and nowhere else.
CLOSED = "closed"
# Docker hands the site's proxy to every container. BusyBox's wget ignores no_proxy.
_WGET = ("wget", "-Y", "off", "-qO/dev/null")
_TRUST = {"SSL_CERT_FILE": f"{HOME}/trust/bundle.pem"}
_HEADER = "# Made by `./run generate` from deploy/vouchline_deploy/compose.py. Edit that instead.\n"
_OWN_HEADER = "# Made by `vouchline setup compose`. Make it again after an upgrade.\n"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def compose_file(packages: Sequence[str] = ()) -> str:
    """`packages` are what pip must add to the images, for the outside plugins in use."""
    if outside() and not packages:
        raise InputError("Say with --package what pip must install for the plugins.")
    services = {
        "secrets": _secrets(),
        "nats": _nats(),
        "postgres": _postgres(),
        "jaeger": _jaeger(),
        "collector": _collector(),
        "provision": _provision(),
        **{role: _service(role) for role in registry().services},
        "cli": _cli(),
        "restore": _restore(),
    }
    added = {
        "PACKAGES": " ".join(packages),
        "VOUCHLINE_PLUGINS": ",".join(each.name for each in outside()),
    }
    # One service builds each of our images.
    images = {each["image"]: name for name, each in reversed(services.items())}
    for name in images.values():
        if services[name].get("pull_policy") == "never":
            services[name] |= _built(name, {key: value for key, value in added.items() if value})
    mounts = (mount for service in services.values() for mount in service.get("volumes", ()))
    volumes: Json = {mount.partition(":")[0]: {} for mount in mounts if not mount.startswith(".")}
    networks = {"default": {}, CLOSED: {"internal": True}}
    document = {"name": "vouchline", "services": services, "volumes": volumes, "networks": networks}
    return (_OWN_HEADER if outside() else _HEADER) + yaml.dump(
        document, Dumper=_Dumper, sort_keys=False, width=100
    )


def _ours(*command: str) -> Json:
    return {
        "image": "vouchline:local",
        "pull_policy": "never",
        "command": list(command),
        "init": True,
        # Docker from a snap starts nothing with no-new-privileges. The image has no setuid file.
        "cap_drop": ["ALL"],
    }


def _built(name: str, arguments: Json) -> Json:
    if (role := registry().services.get(name)) and role.packages:
        arguments = {"LOCK": role.packages.extra} | arguments
    build: Json = {"context": ".", "dockerfile": "deploy/Dockerfile"}
    return {"build": build | ({"args": arguments} if arguments else {}), "pull_policy": "build"}


def mount_points() -> list[str]:
    """A new volume takes its owner from the folder that it is mounted on, so the image has them."""
    caches = (name for each in registry().services.values() for name in each.caches.values())
    secrets = (f"secrets/{name}" for name in _secret_folders())
    return ["cache", "trust", *registry().site_folders, *caches, *secrets]


def _secret_folders() -> tuple[str, ...]:
    return (ADMIN, "nats", "postgres", *registry().services)


def _site_volumes(mode: str = "") -> list[str]:
    return [f"{name}:{HOME}/{name}{mode}" for name in registry().site_folders]


def _secret_mounts(folders: Iterable[str], mode: str = "ro") -> list[str]:
    """A volume for each user, so that a container holds no secret but its own."""
    return [f"secrets-{folder}:{HOME}/secrets/{folder}:{mode}" for folder in folders]


def _site_folder(name: str) -> str:
    return f"./mounts/{name}:{HOME}/{name}:ro"


def _after(*, healthy: Iterable[str] = (), done: Iterable[str] = ()) -> Json:
    return {name: {"condition": "service_healthy"} for name in healthy} | {
        name: {"condition": "service_completed_successfully"} for name in done
    }


def _kept_healthy(*test: str) -> Json:
    timing = {"interval": "5s", "timeout": "4s", "retries": 3, "start_period": "120s"}
    return {"restart": "unless-stopped", "healthcheck": {"test": ["CMD", *test]} | timing}


def _secrets() -> Json:
    places = ("--nats-listen=0.0.0.0:4222", "--nats-monitor=127.0.0.1:8222", "--nats-store=/data")
    return _ours("vouchline", "setup", "secrets", *places, f"--authorities={HOME}/ca") | {
        "environment": WIRING.servers(),
        "volumes": [
            f"secrets:{HOME}/secrets",
            *_secret_mounts(_secret_folders(), "rw"),
            _site_folder("ca"),
            f"trust:{HOME}/trust",
        ],
    }


def _nats() -> Json:
    return {
        "image": NATS_IMAGE,
        "command": ["nats-server", "--config", f"{HOME}/secrets/nats/server.conf"],
        "depends_on": _after(done=["secrets"]),
        "ports": ["127.0.0.1:4222:4222"],
        "networks": ["default", CLOSED],
        "volumes": ["nats:/data", *_secret_mounts(["nats"])],
    } | _kept_healthy(*_WGET, "http://127.0.0.1:8222/healthz")


def _postgres() -> Json:
    user = database_user(ADMIN)
    return {
        "image": POSTGRES_IMAGE,
        "command": [
            "postgres",
            "--max_connections=400",
            "--jit=off",
            "--log_error_verbosity=terse",
        ],
        "environment": {
            "POSTGRES_USER": user,
            "POSTGRES_DB": DATABASE,
            "POSTGRES_PASSWORD_FILE": f"{HOME}/secrets/postgres/password",
            "POSTGRES_INITDB_ARGS": "--data-checksums",
        },
        "depends_on": _after(done=["secrets"]),
        "networks": ["default", CLOSED],
        "volumes": ["postgres:/var/lib/postgresql/data", *_secret_mounts(["postgres"])],
    } | _kept_healthy(
        "pg_isready", "--host=127.0.0.1", f"--username={user}", f"--dbname={DATABASE}"
    )


def _jaeger() -> Json:
    return {"image": JAEGER_IMAGE, "ports": ["127.0.0.1:16686:16686"]} | _kept_healthy(
        *_WGET, "http://127.0.0.1:16686/"
    )


def _collector() -> Json:
    config = "/etc/otelcol/config.yaml"
    # The image has no HTTP client, so its own binary is all that a check can run.
    return {
        "image": COLLECTOR_IMAGE,
        "environment": {"NO_PROXY": "*", "no_proxy": "*"},
        "volumes": [f"./deploy/otel-collector.yaml:{config}:ro"],
    } | _kept_healthy("/otelcol", "validate", f"--config={config}")


def _provision() -> Json:
    return _ours("vouchline", "setup", "servers") | {
        "environment": WIRING.servers(),
        "depends_on": _after(healthy=["nats", "postgres"]),
        "volumes": [f"secrets:{HOME}/secrets:ro", *_secret_mounts((ADMIN, *registry().services))],
    }


def _service(role: str) -> Json:
    environment: Json = WIRING.service(role, HEALTH_PORT)
    environment["VOUCHLINE_HEALTH_HOST"] = "0.0.0.0"
    environment["OTEL_EXPORTER_OTLP_ENDPOINT"] = "http://collector:4318"
    # Without a value, Compose passes on the host's, if it has one.
    environment |= dict.fromkeys(variables_of(role))
    volumes = [*_secret_mounts([role]), f"cache:{HOME}/cache", *_site_volumes(":ro")]
    service: Json = _ours("vouchline", "serve", role) | {
        "environment": environment,
        "depends_on": _after(done=["provision"]),
        "volumes": volumes,
    }
    declared = registry().services[role]
    if declared.packages:
        service |= {"profiles": [declared.extra], "image": f"vouchline-{declared.extra}:local"}
    if declared.patient_data:
        del environment["OTEL_EXPORTER_OTLP_ENDPOINT"]
        volumes = _secret_mounts([role])
        service |= {"networks": [CLOSED], "volumes": volumes}
    else:
        environment |= _TRUST
        volumes.append(f"trust:{HOME}/trust:ro")
        # For metrics. Docker picks the host's port, so that none can be in use.
        service["ports"] = [f"127.0.0.1::{HEALTH_PORT}"]
    volumes += map(_site_folder, declared.mounts)
    volumes += (f"{name}:{HOME}/{name}" for name in declared.caches.values())
    if role == "review":
        environment["VOUCHLINE_SYNTHETIC_DATA"] = "1"
        environment["VOUCHLINE_TRACE_URL"] = "http://127.0.0.1:16686/trace/{trace_id}"
        service["ports"].append("127.0.0.1:8000:8000")
    opener = "import urllib.request as r; r.build_opener(r.ProxyHandler({}))"
    probe = f"{opener}.open('http://127.0.0.1:{HEALTH_PORT}/ready')"
    return service | _kept_healthy("python", "-Ic", probe)


def _cli() -> Json:
    """It only waits, so that `docker compose exec cli vouchline …` has somewhere to run."""
    always = [name for name, each in registry().services.items() if not each.packages]
    return _ours("sleep", "infinity") | {
        "restart": "unless-stopped",
        "environment": {
            **WIRING.servers(),
            **_TRUST,
            "VOUCHLINE_URL": "http://review:8000",
            "VOUCHLINE_PUBLISHED_URL": "http://127.0.0.1:8000",
            "VOUCHLINE_PUBLISHED_NATS": "127.0.0.1:4222",
        },
        "depends_on": _after(healthy=always),
        "volumes": [
            f"secrets:{HOME}/secrets:ro",
            *_secret_mounts([ADMIN]),
            f"cache:{HOME}/cache",
            *_site_volumes(),
            f"trust:{HOME}/trust:ro",
            _site_folder("import"),
        ],
    }


def _restore() -> Json:
    """Runs only when it is named, before the first `up`.

    The two files come as a tar stream, since the container's user couldn't read them in a mount.
    """
    return _ours("sh", "-c", "tar -xf - && vouchline restore data.zip --keys keys.zip") | {
        "profiles": ["restore"],
        "environment": WIRING.servers(),
        "depends_on": _after(healthy=["postgres"]),
        "volumes": [
            f"secrets:{HOME}/secrets",
            *_secret_mounts((ADMIN, *registry().services), "rw"),
            *_site_volumes(),
        ],
    }

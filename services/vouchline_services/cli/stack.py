"""`up`, `status` and `down`."""

import os
from collections.abc import Callable
from typing import Annotated, Any
from urllib.parse import urlsplit

from cyclopts import Parameter

from vouchline_deploy.local import launcher
from vouchline_deploy.local.home import Home
from vouchline_deploy.selection import select_to_run
from vouchline_services.cli.output import as_json, print_json, say
from vouchline_services.cli.values import Extras, Port, number
from vouchline_shared.errors import InputError, VouchlineError
from vouchline_shared.paths import home_dir
from vouchline_shared.settings import TrustSettings

DEFAULT_PORT = 8000


def up(
    *,
    demo: bool = False,
    tls: Annotated[bool | None, Parameter(negative="--no-tls")] = None,
    detach: Annotated[bool, Parameter(alias="-d")] = False,
    port: Port | None = None,
    extras: Extras = (),
    replicas: Annotated[int, number(1, 8)] | None = None,
    nats: str | None = None,
    postgres: str | None = None,
) -> None:
    """
    :param demo: With synthetic cases that need no token.
    :param tls: Encrypt HTTP, NATS and PostgreSQL, from now on. --no-tls ends that.
    :param detach: Return once ready.
    :param port: Default 8000; 0 picks a free one.
    :param extras: More services, or installed plugins.
    :param replicas: Of each service (1).
    :param nats: The URLs of the site's own servers, to use from now on.
    :param postgres: With --nats: the URL of the site's own, with a database's name.
    """
    home = Home(home_dir())
    chosen = DEFAULT_PORT if port is None else port

    def announce() -> None:
        current = launcher.status(home)
        if as_json():
            print_json(current)
        stop = "`down`" if detach else "Ctrl-C"
        say(f"Vouchline is ready at {current.url}. Stop it with {stop}.")

    select_to_run(extras)
    elsewhere = _elsewhere(nats, postgres)
    wanted: dict[str, Any] = {"demo": demo}
    wanted |= {} if tls is None else {"tls": tls}
    wanted |= {"replicas": replicas} if replicas else {}
    wanted |= {"extras": extras} if extras else {}
    wanted |= {"elsewhere": elsewhere} if elsewhere else {}
    if is_running(home, port, **wanted):
        say("The stack is already running.")
        status()
    elif detach:
        if not (elsewhere or ((earlier := home.record()) and earlier.elsewhere)):
            launcher.fetch_servers(home)
        flags = ["--demo"] * demo + {True: ["--tls"], False: ["--no-tls"], None: []}[tls]
        given = {"replicas": replicas, "nats": nats, "postgres": postgres}
        flags += [f"--{name}={value}" for name, value in given.items() if value]
        flags += [f"--with={','.join(extras)}"] if extras else []
        launcher.start_detached(home, ["up", "--port", str(chosen), *flags])
        announce()
    else:
        serve_until_stopped(home, chosen, announce, **wanted)


def status() -> None:
    current = launcher.status(Home(home_dir()))
    if as_json():
        print_json(current)
    elif not any(service.pid for service in current.services):
        print("The stack is stopped.")
    else:
        print(current.url)
        for service in current.services:
            state = "ready" if service.ready else "not ready" if service.pid else "down"
            print(f"  {service.name:<26} {service.pid or '-':>8}  {state}")


def down() -> None:
    launcher.down(Home(home_dir()))
    status()


def _elsewhere(nats: str | None, postgres: str | None) -> dict[str, str]:
    if not (nats or postgres):
        return {}
    if not (nats and postgres):
        raise InputError("Give both --nats and --postgres: the log and the data belong together.")
    if "@" in nats + postgres:
        raise InputError("Leave users and passwords out of the URLs. `setup users` makes them.")
    if not all(each.startswith(("nats://", "tls://")) for each in nats.split(",")):
        raise InputError("--nats takes URLs like nats://host:4222, with commas between.")
    if not postgres.startswith("postgresql://") or not urlsplit(postgres).path[1:]:
        raise InputError("--postgres takes a URL like postgresql://host:5432/vouchline.")
    named = {"VOUCHLINE_NATS_URL": nats, "VOUCHLINE_DATABASE_URL": postgres}
    authority = TrustSettings().tls_ca
    return named | {"VOUCHLINE_TLS_CA": authority and os.path.abspath(authority) or ""}


def is_running(home: Home, port: int | None, **wanted: object) -> bool:
    """`wanted` are the options that a running stack must have been started with."""
    record = home.running()
    if record and (
        record.model_dump(include=set(wanted)) != wanted
        or (port and not record.url.endswith(f":{port}"))
    ):
        raise VouchlineError("The stack is running with other options. Stop it with `down` first.")
    if record and not record.started:
        raise VouchlineError("The stack is starting. `status` tells when it is ready.")
    return record is not None


def serve_until_stopped(
    home: Home, port: int, when_ready: Callable[[], None], **options: Any
) -> None:
    from vouchline_deploy.local.supervisor import Options, supervise

    say("Starting NATS, PostgreSQL and the services...")
    supervise(home, Options(port, **options), when_ready)

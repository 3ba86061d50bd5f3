"""`up`, `status`, `down` and `demo`."""

import os
from argparse import Namespace
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from vouchline_deploy.local import launcher
from vouchline_deploy.local.home import Home
from vouchline_deploy.local.ports import is_free
from vouchline_deploy.selection import select_to_run
from vouchline_services.cli.output import print_json, say
from vouchline_services.cli.parser import DEFAULT_PORT
from vouchline_shared.errors import InputError, VouchlineError
from vouchline_shared.paths import home_dir


def up(options: Namespace) -> None:
    home = Home(home_dir())
    port = DEFAULT_PORT if options.port is None else options.port

    def announce() -> None:
        current = launcher.status(home)
        if options.json:
            print_json(current)
        stop = "`down`" if options.detach else "Ctrl-C"
        say(f"Vouchline is ready at {current.url}. Stop it with {stop}.")

    select_to_run(options.extras or ())
    elsewhere = _elsewhere(options)
    wanted = {"demo": options.demo, "tls": options.tls}
    wanted |= {"replicas": options.replicas} if options.replicas else {}
    wanted |= {"extras": options.extras} if options.extras else {}
    wanted |= {"elsewhere": elsewhere} if elsewhere else {}
    if _is_running(home, options.port, **wanted):
        say("The stack is already running.")
        status(options)
    elif options.detach:
        if not (elsewhere or ((earlier := home.record()) and earlier.elsewhere)):
            launcher.fetch_servers(home)
        flags = [f"--{name}" for name in ("demo", "tls") if getattr(options, name)]
        given = {name: getattr(options, name) for name in ("replicas", "nats", "postgres")}
        flags += [f"--{name}={value}" for name, value in given.items() if value]
        flags += [f"--with={','.join(options.extras)}"] if options.extras else []
        launcher.start_detached(home, ["up", "--port", str(port), *flags])
        announce()
    else:
        _serve_until_stopped(home, port, announce, **wanted)


def status(options: Namespace) -> None:
    current = launcher.status(Home(home_dir()))
    if options.json:
        print_json(current)
    elif not any(service.pid for service in current.services):
        print("The stack is not running.")
    else:
        print(current.url)
        for service in current.services:
            state = "ready" if service.ready else "not ready" if service.pid else "down"
            print(f"  {service.name:<26} {service.pid or '-':>8}  {state}")


def down(options: Namespace) -> None:
    launcher.down(Home(home_dir()))
    status(options)


def demo(options: Namespace) -> None:
    home = Home(home_dir())

    def screen() -> None:
        from vouchline_workflows.screening.commands.demo import give_tour

        give_tour(options)

    if _is_running(home, options.port, demo=True, tls=False):
        raise VouchlineError("The stack is already running. Stop it with `down` first.")
    free = DEFAULT_PORT if is_free(DEFAULT_PORT) else 0
    _serve_until_stopped(
        home, free if options.port is None else options.port, screen, demo=True, tls=False
    )


def _elsewhere(options: Namespace) -> dict[str, str]:
    if not (options.nats or options.postgres):
        return {}
    if not (options.nats and options.postgres):
        raise InputError("Give both --nats and --postgres: the log and the data belong together.")
    if "@" in options.nats + options.postgres:
        raise InputError("Leave users and passwords out of the URLs. `setup users` makes them.")
    if not all(each.startswith(("nats://", "tls://")) for each in options.nats.split(",")):
        raise InputError("--nats takes URLs like nats://host:4222, with commas between.")
    if not options.postgres.startswith("postgresql://") or not urlsplit(options.postgres).path[1:]:
        raise InputError("--postgres takes a URL like postgresql://host:5432/vouchline.")
    named = {"VOUCHLINE_NATS_URL": options.nats, "VOUCHLINE_DATABASE_URL": options.postgres}
    authority = os.environ.get("VOUCHLINE_TLS_CA")
    return named | {"VOUCHLINE_TLS_CA": authority and os.path.abspath(authority) or ""}


def _is_running(home: Home, port: int | None, **wanted: object) -> bool:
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


def _serve_until_stopped(
    home: Home, port: int, when_ready: Callable[[], None], **options: Any
) -> None:
    from vouchline_deploy.local.supervisor import Options, supervise

    say("Starting NATS, PostgreSQL and the services...")
    supervise(home, Options(port, **options), when_ready)

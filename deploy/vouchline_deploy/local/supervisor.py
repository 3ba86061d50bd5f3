"""Starts a home's processes in order, restarts any that dies, and stops them in order."""

import asyncio
import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from vouchline_contracts.topology import SERVICES
from vouchline_deploy.credentials import write_private
from vouchline_deploy.environment import SITE_SETTINGS, Wiring
from vouchline_deploy.local import cluster, programs
from vouchline_deploy.local.home import Home, Running, StackRecord
from vouchline_deploy.local.leftovers import end_leftovers
from vouchline_deploy.local.ports import HOST, free_port, is_free
from vouchline_deploy.local.probes import is_ready
from vouchline_deploy.local.process import Process
from vouchline_deploy.nats_config import nats_config
from vouchline_deploy.provisioning import provision
from vouchline_deploy.servers import Servers
from vouchline_shared.errors import VouchlineError

SERVERS = ("nats", "postgres")
START_SECONDS = 180
STOP_SECONDS = 15
WATCH_SECONDS = 0.25


@dataclass(frozen=True)
class Options:
    # 0 picks a free one.
    port: int
    demo: bool
    tls: bool


class _Interrupted(Exception):
    pass


def supervise(home: Home, options: Options, when_ready: Callable[[], None]) -> None:
    """Returns after a signal to stop, with every process ended."""
    with _supervising(home, options) as supervisor:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: supervisor.stopping.set())
        with contextlib.suppress(_Interrupted):
            asyncio.run(provision(supervisor.start_servers()))
            supervisor.start_services()
            when_ready()
            supervisor.watch()


@contextlib.contextmanager
def servers_of(home: Home) -> Iterator[Servers]:
    """The running stack's NATS and PostgreSQL, or else the two alone, for as long as needed."""
    if record := home.running():
        ports = {name: running.port for name, running in record.processes.items()}
        wiring = _wiring(home, ports | {"http": 0}, record.tls)
        yield Servers.named_in(wiring.servers(), home.credentials)
    else:
        with _supervising(home, Options(port=0, demo=False, tls=False)) as supervisor:
            yield supervisor.start_servers()


@contextlib.contextmanager
def _supervising(home: Home, options: Options) -> Iterator["_Supervisor"]:
    home.create()
    lock = home.lock()
    if lock is None:
        raise VouchlineError(f"A stack is already running or starting in {home.path}.")
    with lock:
        end_leftovers(home)
        supervisor = _Supervisor(home, options)
        try:
            yield supervisor
        finally:
            supervisor.stop()


def _wiring(home: Home, ports: Mapping[str, int], tls: bool) -> Wiring:
    return Wiring(
        nats_address=f"{HOST}:{ports['nats']}",
        postgres_address=f"{HOST}:{ports['postgres']}",
        home=home.path,
        http_host=HOST,
        http_port=ports["http"],
        tls=home.credentials.tls if tls else None,
    )


class _Supervisor:
    def __init__(self, home: Home, options: Options) -> None:
        if options.port and not is_free(options.port):
            raise VouchlineError(f"Port {options.port} is in use. Choose another with --port.")
        self.stopping = threading.Event()
        self._home = home
        self._demo = options.demo
        self._started = False
        self._processes: dict[str, Process] = {}
        before = record.processes if (record := home.record()) else {}
        self._ports = {"http": options.port or free_port()}
        for name in (*SERVERS, *SERVICES):
            preferred = before[name].port if name in before else None
            self._ports[name] = free_port(self._ports.values(), preferred)
        self._wiring = _wiring(home, self._ports, options.tls)

    def start_servers(self) -> Servers:
        self._save()
        credentials = self._home.credentials
        cluster_folder = self._home.path / "postgres"
        major = cluster.existing_major(cluster_folder)
        if major and not credentials.master_key.is_file():
            raise VouchlineError(
                f"Restore {credentials.folder}: the data can't be read without it."
            )
        addresses, tls = self._wiring.servers(), self._wiring.tls is not None
        credentials.ensure(addresses["VOUCHLINE_NATS_URL"])
        if tls:
            credentials.ensure_certificate()
        port, log = self._ports["postgres"], self._home.log("postgres")
        program = programs.postgres(major)
        postgres = cluster.postgres_process(program, cluster_folder, credentials, port, log, tls)
        self._start_together([self._nats(), postgres])
        return Servers.named_in(addresses, credentials)

    def start_services(self) -> None:
        self._start_together([self._service(role) for role in SERVICES])
        self._started = True
        self._save()

    def watch(self) -> None:
        while not self.stopping.wait(WATCH_SECONDS):
            for process in self._processes.values():
                if process.restart_if_dead():
                    print(f"{process.name} stopped, and was started again.", file=sys.stderr)
                    self._save()

    def stop(self) -> None:
        """Those who produce events go before those who record them."""
        last = (("coordinator",), ("audit",), SERVERS)
        first = [name for name in SERVICES if name not in ("coordinator", "audit")]
        for names in (first, *last):
            group = [self._processes[name] for name in names if name in self._processes]
            for process in group:
                process.ask_to_stop()
            for process in group:
                process.wait_until_stopped(STOP_SECONDS)

    def _nats(self) -> Process:
        program, credentials = programs.nats_server(), self._home.credentials
        config = nats_config(
            credentials,
            listen=self._wiring.nats_address,
            store_dir=str(self._home.path / "nats"),
            sync_always=program.version >= (2, 10),
            tls=self._wiring.tls,
        )
        write_private(credentials.nats_config, config)
        command = [str(program.path), "--config", str(credentials.nats_config)]
        port, log = self._ports["nats"], self._home.log("nats")
        return Process("nats", command, program.environment, log, port, signal.SIGINT)

    def _service(self, role: str) -> Process:
        environment = self._wiring.service(role, self._ports[role])
        environment["VOUCHLINE_DEMO"] = "1" if self._demo else "0"
        for name, roles in SITE_SETTINGS.items():
            if role in roles and name in os.environ:
                environment[name] = os.environ[name]
        command = [sys.executable, "-m", "vouchline_services.cli", "serve", role]
        return Process(role, command, environment, self._home.log(role), self._ports[role])

    def _start_together(self, processes: Sequence[Process]) -> None:
        for process in processes:
            self._processes[process.name] = process
            process.start()
        self._save()
        deadline = time.monotonic() + START_SECONDS
        for awaited in processes:
            while not is_ready(awaited.name, awaited.port):
                late = awaited if time.monotonic() > deadline else None
                if failed := next((each for each in processes if each.pid is None), late):
                    raise VouchlineError(
                        f"{failed.name} did not start. The end of {failed.log}:\n"
                        f"{failed.last_words()}"
                    )
                if self.stopping.wait(0.05):
                    raise _Interrupted

    def _save(self) -> None:
        pids = {name: process.pid for name, process in self._processes.items()}
        record = StackRecord(
            tls=self._wiring.tls is not None,
            url=f"http{'s' if self._wiring.tls else ''}://{HOST}:{self._ports['http']}",
            demo=self._demo,
            started=self._started,
            supervisor=Running.of(os.getpid()),
            processes={
                name: Running.of(pids.get(name), self._ports[name])
                for name in (*SERVERS, *SERVICES)
            },
        )
        self._home.save(record)

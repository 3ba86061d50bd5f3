"""Starts a home's processes in order, restarts any that dies, and stops them in order."""

import asyncio
import contextlib
import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from vouchline_deploy.credentials import write_private
from vouchline_deploy.environment import Wiring, replica_name
from vouchline_deploy.local import cluster, programs
from vouchline_deploy.local.home import Home, Running, StackRecord
from vouchline_deploy.local.leftovers import end_leftovers
from vouchline_deploy.local.nats_store import NatsStore
from vouchline_deploy.local.ports import HOST, free_port, is_free
from vouchline_deploy.local.probes import is_ready
from vouchline_deploy.local.process import Process
from vouchline_deploy.nats_config import nats_config
from vouchline_deploy.provisioning import provision
from vouchline_deploy.selection import select_to_run
from vouchline_deploy.servers import Servers, failures_named
from vouchline_shared.errors import VouchlineError
from vouchline_shared.plugins import outside, record_in, registry

SERVERS = ("nats", "postgres")
START_SECONDS = 180
STOP_SECONDS = 15
WATCH_SECONDS = 0.25


@dataclass(frozen=True)
class Options:
    # 0 picks a free one.
    port: int
    demo: bool
    # None keeps what the home had.
    tls: bool | None = None
    replicas: int = 1
    extras: tuple[str, ...] = ()
    # Settings that name a site's own NATS and PostgreSQL.
    elsewhere: Mapping[str, str] = field(default_factory=dict)


class _Interrupted(Exception):
    pass


def supervise(home: Home, options: Options, when_ready: Callable[[], None]) -> None:
    """Returns after a signal to stop, with every process ended."""
    select_to_run(options.extras)
    with _supervising(home, options) as supervisor:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: supervisor.stopping.set())
        with contextlib.suppress(_Interrupted):
            supervisor.start()
            when_ready()
            supervisor.watch()


@contextlib.contextmanager
def servers_of(home: Home) -> Iterator[Servers]:
    """The running stack's NATS and PostgreSQL, or else the two alone, for as long as needed."""
    if record := home.running():
        ports = {name: running.port for name, running in record.processes.items()}
        wiring = _wiring(home, ports | {"http": 0}, record.tls, record.elsewhere)
        yield Servers.named_in(wiring.servers(), home.credentials)
    else:
        with _supervising(home, Options(port=0, demo=False)) as supervisor:
            yield supervisor.start_servers()
        # This process lives on, and must not be taken for a running stack's.
        if record := home.record():
            home.save(record.model_copy(update={"supervisor": Running.of(None)}))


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


def _wiring(
    home: Home, ports: Mapping[str, int], tls: bool, elsewhere: Mapping[str, str]
) -> Wiring:
    return Wiring(
        nats_address=f"{HOST}:{ports.get('nats')}",
        postgres_address=f"{HOST}:{ports.get('postgres')}",
        home=home.path,
        http_host=HOST,
        http_port=ports["http"],
        tls=home.credentials.tls if tls else None,
        elsewhere=elsewhere,
    )


def _servers_elsewhere(home: Home, record: StackRecord | None, options: Options) -> dict[str, str]:
    if options.elsewhere and cluster.existing_major(home.path / "postgres"):
        raise VouchlineError(
            f"{home.path} has a database of its own. Use a new home for these servers."
        )
    return dict(options.elsewhere or (record.elsewhere if record else {}))


class _Supervisor:
    def __init__(self, home: Home, options: Options) -> None:
        if options.port and not is_free(options.port):
            raise VouchlineError(f"Port {options.port} is in use. Choose another with --port.")
        self.stopping = threading.Event()
        self._home = home
        self._demo = options.demo
        self._started = False
        self._nats_store = NatsStore(home.path / "nats")
        self._nats_syncs = True
        self._processes: dict[str, Process] = {}
        before = record.processes if (record := home.record()) else {}
        self._elsewhere = _servers_elsewhere(home, record, options)
        self._replicas = options.replicas
        self._extras = options.extras
        self._services = {
            replica_name(role, number): (role, number)
            for role in registry().roles_with(options.extras)
            for number in range(1, options.replicas + 1)
        }
        self._names = (*(() if self._elsewhere else SERVERS), *self._services)
        self._ports = {"http": options.port or free_port()}
        for name in self._names:
            preferred = before[name].port if name in before else None
            self._ports[name] = free_port(self._ports.values(), preferred)
        tls = bool(record and record.tls) if options.tls is None else options.tls
        self._wiring = _wiring(home, self._ports, tls, self._elsewhere)

    def start(self) -> None:
        servers = self.start_servers()
        with failures_named():
            asyncio.run(provision(servers))
        write_private(record_in(self._home.path), "".join(f"{each.name}\n" for each in outside()))
        self._make_requests_durable()
        self._start_services()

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
        if self._elsewhere:
            return Servers.named_in(addresses, credentials)
        port, log = self._ports["postgres"], self._home.log("postgres")
        program = programs.postgres(major)
        postgres = cluster.postgres_process(program, cluster_folder, credentials, port, log, tls)
        nats = self._nats()
        self._nats_store.open()
        self._start_together([nats, postgres])
        return Servers.named_in(addresses, credentials)

    def _make_requests_durable(self) -> None:
        if not self._nats_syncs:
            try:
                self._nats_store.sync_each_write()
            except OSError as error:
                print(
                    f"Neither this NATS nor this disk syncs each write ({error.strerror}), so a "
                    "NATS request that has no outcome after a power cut must be sent again.",
                    file=sys.stderr,
                )

    def _start_services(self) -> None:
        self._start_together([self._service(name) for name in self._services])
        targets = [
            {"targets": [f"{HOST}:{self._ports[name]}"], "labels": {"role": role}}
            for name, (role, _) in self._services.items()
        ]
        write_private(self._home.path / "prometheus-targets.json", json.dumps(targets))
        self._started = True
        self._save()

    def watch(self) -> None:
        while not self.stopping.wait(WATCH_SECONDS):
            nats = self._processes.get("nats")
            if nats and self._nats_store.has_shrunk() and nats.pid is None:
                print("NATS lost part of its log, so everything starts again.", file=sys.stderr)
                self.stop()
                self.start()
            for process in self._processes.values():
                if process.restart_if_dead():
                    print(f"{process.name} stopped, and was started again.", file=sys.stderr)
                    self._save()

    def stop(self) -> None:
        """Those who produce events go before those who record them."""
        last = (("coordinator",), ("audit",), SERVERS)
        first = [name for name in registry().services if name not in ("coordinator", "audit")]
        for roles in (first, *last):
            group = [
                process
                for name, process in self._processes.items()
                if self._services.get(name, (name,))[0] in roles
            ]
            for process in group:
                process.ask_to_stop()
            for process in group:
                process.wait_until_stopped(STOP_SECONDS)
        if "nats" in self._processes:
            self._nats_store.close()

    def _nats(self) -> Process:
        program, credentials = programs.nats_server(), self._home.credentials
        self._nats_syncs = program.version >= (2, 10)
        config = nats_config(
            credentials,
            listen=self._wiring.nats_address,
            store_dir=str(self._nats_store.folder),
            sync_always=self._nats_syncs,
            tls=self._wiring.tls,
        )
        write_private(credentials.nats_config, config)
        command = [str(program.path), "--config", str(credentials.nats_config)]
        port, log = self._ports["nats"], self._home.log("nats")
        return Process("nats", command, program.environment, log, port, signal.SIGINT)

    def _service(self, name: str) -> Process:
        role, replica = self._services[name]
        environment = self._wiring.service(role, self._ports[name], replica)
        environment["VOUCHLINE_HTTP_SHARED"] = "1" if self._replicas > 1 else "0"
        environment["VOUCHLINE_DEMO"] = "1" if self._demo else "0"
        environment["VOUCHLINE_LEFT_OUT"] = ",".join(sorted({*registry().extras} - {*self._extras}))
        command = [sys.executable, "-m", "vouchline_services.cli", "serve", role]
        return Process(
            name, command, environment, self._home.log(name), self._ports[name], role=role
        )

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
            processes={name: Running.of(pids.get(name), self._ports[name]) for name in self._names},
            replicas=self._replicas,
            extras=self._extras,
            elsewhere=self._elsewhere,
        )
        self._home.save(record)

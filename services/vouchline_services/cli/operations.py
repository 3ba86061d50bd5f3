"""What a deployment runs: a service, and the set-up before the first one starts."""

import asyncio
import gc
import os
from argparse import Namespace
from importlib import import_module

from vouchline_deploy.credentials import Credentials, write_private
from vouchline_shared.paths import home_dir
from vouchline_shared.settings import required


def serve(options: Namespace) -> int:
    # Importing makes no garbage. The service turns the collector on again.
    gc.disable()
    from vouchline_shared.service import run_service

    app = import_module(f"vouchline_services.{options.role}.app")
    return run_service(options.role, app.serve)


def secrets(options: Namespace) -> None:
    from vouchline_deploy.nats_config import nats_config

    credentials = Credentials(home_dir() / "secrets")
    credentials.ensure(required("VOUCHLINE_NATS_URL"))
    config = nats_config(
        credentials,
        listen=options.nats_listen,
        store_dir=options.nats_store,
        sync_always=not options.old_nats,
        monitor=options.nats_monitor,
    )
    write_private(credentials.nats_config, config)


def servers(options: Namespace) -> None:
    from vouchline_deploy.provisioning import provision
    from vouchline_deploy.servers import Servers

    credentials = Credentials(home_dir() / "secrets")
    asyncio.run(provision(Servers.named_in(os.environ, credentials)))

"""The catalog's steps: take trials in, sync them with the registry, and publish corrections."""

from vouchline_sdk.roles import Service, work
from vouchline_workflows.screening.roles.catalog.importing import Registrar
from vouchline_workflows.screening.roles.catalog.protocols import Corrector
from vouchline_workflows.screening.roles.catalog.registry import Registry
from vouchline_workflows.screening.roles.catalog.syncing import Syncer
from vouchline_workflows.screening.running_versions import announced_terms


async def serve(service: Service) -> None:
    terms = await announced_terms(service.pool, is_catching_up=True)
    registrar = Registrar(service, terms)
    corrector = Corrector(registrar, terms)
    handlers = {
        "register_trials": registrar.register_trials,
        "sync_trials": Syncer(service.pool, registrar, Registry.from_environment()).sync_trials,
        "compile_protocol": corrector.compile_protocol,
        "publish_protocol": corrector.publish_protocol,
    }
    service.in_background(registrar.recompile_outdated())
    await work(service, handlers)

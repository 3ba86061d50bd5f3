"""The systems around the shared stack, each a stand-in on loopback."""

from contextlib import contextmanager
from types import SimpleNamespace

from tests.support.fhir_server import serving_fhir
from tests.support.literature_server import LiteratureServer
from tests.support.loopback import Loopback
from tests.support.registry_server import serving_registry
from tests.support.site import serving_site


@contextmanager
def serving_neighbours():
    with (
        serving_site() as site,
        serving_registry() as registry,
        serving_fhir() as fhir,
        LiteratureServer().running() as databases,
        Loopback().running() as archive,
    ):
        settings = {name: value for name, value in site.settings.items() if "OIDC" in name}
        settings |= registry.settings | fhir.settings | databases.settings()
        settings["VOUCHLINE_DOWNLOAD_ORIGINS"] = archive.origin
        yield SimpleNamespace(
            site=site,
            registry=registry,
            fhir=fhir,
            databases=databases,
            archive=archive,
            settings=settings,
        )

import asyncio
import os
from contextlib import AsyncExitStack, aclosing

import pytest

from tests.clinical.sources.resources import TWO_PATIENTS
from tests.support.environment import configured
from tests.support.fhir_server import serving_fhir
from tests.support.loopback import Loopback
from vouchline_clinical.sources import FhirServer
from vouchline_shared.sources.transport import Clock, Limits


class FakeTime:
    def __init__(self):
        self.seconds, self.waits = 0, []
        self.clock = Clock(lambda: self.seconds, self._sleep)

    async def _sleep(self, seconds):
        self.waits.append(seconds)
        self.seconds += seconds
        await asyncio.sleep(0)


@pytest.fixture(autouse=True)
def no_authorities(monkeypatch):
    """Each client would read the system's, which takes longer than most of these tests."""
    monkeypatch.setenv("SSL_CERT_FILE", os.devnull)


@pytest.fixture
def time():
    return FakeTime()


@pytest.fixture
def site():
    with serving_fhir(TWO_PATIENTS) as running:
        running.page_size = 2
        yield running


@pytest.fixture
def elsewhere():
    """A second origin."""
    with Loopback().running() as running:
        yield running


@pytest.fixture
async def closed_later():
    async with AsyncExitStack() as stack:
        yield lambda client: stack.push_async_exit(aclosing(client)).thing


@pytest.fixture
def connect(site, time, closed_later):
    def connected(limits=None, **settings):
        given = site.settings | {f"VOUCHLINE_FHIR_{name}": text for name, text in settings.items()}
        return closed_later(
            configured(given, FhirServer.from_environment, Limits(**limits or {}), time.clock)
        )

    return connected

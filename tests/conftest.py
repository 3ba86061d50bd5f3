import gc
import os
import signal
from uuid import uuid4

import pytest

from tests.support.collector import collecting
from tests.support.data import ADDED_TASKS
from tests.support.neighbours import serving_neighbours
from tests.support.scripted_model import scripted_model
from tests.support.stack import Stack

# Each is known by a fixture that it needs, since some files have a `stack` of their own.
SHARED = {"stack": "neighbours", "spare_stack": "spare_stack"}


def pytest_configure():
    # A shell starts a background job with SIGINT ignored, which the commands would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The vocabulary and the tests are millions of objects, which each full collection walks.
    gc.set_threshold(50_000)
    Stack.forks = True


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One xdist worker gets all tests of a shared stack. Other files go whole to any worker."""
    for item in items:
        shared = [name for name, mark in SHARED.items() if mark in item.fixturenames]
        item.add_marker(pytest.mark.xdist_group(shared[0] if shared else item.path.stem))


@pytest.fixture(scope="session")
def collector():
    with collecting() as running:
        yield running


@pytest.fixture(scope="session")
def neighbours():
    """Stand-ins for the systems that the shared stack talks to."""
    with serving_neighbours() as running:
        yield running


@pytest.fixture(scope="session")
def stack(tmp_path_factory, collector, neighbours):
    """The one stack of a default run. A test neither minds nor needs what others left on it."""
    paths = filter(None, (str(ADDED_TASKS), os.environ.get("PYTHONPATH")))
    settings = neighbours.settings | {
        "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url,
        "PYTHONPATH": os.pathsep.join(paths),
        "LOKY_MAX_CPU_COUNT": "1",
    }
    shared = Stack(tmp_path_factory.mktemp("home"), **settings)
    with shared.running("--demo", "--with", "handover,research,restricted"):
        yield shared


@pytest.fixture(scope="session")
def model():
    with scripted_model() as running:
        yield running


@pytest.fixture(scope="session")
def spare_stack(tmp_path_factory, model):
    """For slow tests that stop, prune or damage a stack, and leave it running. It has a model."""
    settings = {"VOUCHLINE_MODEL_URL": model.url, "VOUCHLINE_MODEL_NAME": "tiny"}
    with Stack(tmp_path_factory.mktemp("spare"), **settings).running() as running:
        yield running


@pytest.fixture
def thread():
    return f"thread-{uuid4().hex}"


@pytest.fixture
def start(stack, thread):
    """Runs a built-in case up to its pause, with no token."""

    def start_case(scenario, **options):
        body = {"thread_id": thread} | options
        answer = stack.http("POST", f"/v1/workflows/{scenario}/start", body, token=None)
        assert answer.status_code == 200, answer.text
        return answer.json()

    return start_case

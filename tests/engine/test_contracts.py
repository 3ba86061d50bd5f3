import json

import jsonschema
import pytest

from tests.support.data import REPOSITORY
from tests.support.generated import generated_files
from tests.support.simulation import simulate
from vouchline_contracts.plugin import load
from vouchline_contracts.workflows import Workflow
from vouchline_shared.plugins import registry
from vouchline_workflows.handover import graphs as handover
from vouchline_workflows.screening import graphs as screening

GRAPHS = [
    each
    for one in (screening, handover)
    for each in vars(one).values()
    if isinstance(each, Workflow)
]


def test_generated_files_have_not_drifted():
    expected = generated_files()
    stale = [
        path.name
        for path, content in expected.items()
        if not path.is_file() or path.read_text("utf-8") != content
    ]
    orphans = set((REPOSITORY / "contracts").glob("schemas/**/*.json")) - set(expected)
    assert (stale, orphans) == ([], set()), "run ./run generate"


def test_events_fit_their_published_schemas():
    events = {event.type: event for seed in range(5) for event in simulate(seed).log}
    assert len(events) >= 9
    for name, event in events.items():
        path = REPOSITORY / "contracts/schemas/events" / f"{name.removeprefix('vouchline.')}.json"
        written = event.model_dump(mode="json", exclude_none=True)
        jsonschema.validate(written, json.loads(path.read_text()))


@pytest.mark.parametrize("workflow", GRAPHS, ids=lambda workflow: workflow.name)
def test_each_role_is_granted_what_its_steps_read_and_deliver(workflow):
    for step in workflow.steps:
        service = registry().services[step.role]
        assert {*step.reads} <= {*service.reads, *service.writes} <= {*registry().artifacts}
        assert {*step.delivers} <= {*service.writes}


def test_only_one_role_writes_each_kind_that_a_run_rests_on():
    written = [
        kind
        for each in registry().services.values()
        if not each.patient_data
        for kind in each.writes
    ]
    assert {kind for kind in written if written.count(kind) > 1} == {"receipts"}


def test_each_name_that_a_plugin_declares_can_be_imported():
    for kind in registry().artifacts:
        assert registry().kind_of(registry().model_of(kind)) == kind
    assert all(callable(load(each.serve)) for each in registry().services.values())

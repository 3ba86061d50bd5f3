"""The FHIR client against Medplum's search engine, loaded with public Synthea records."""

import gzip
import json
import shutil
import socket
import subprocess
from contextlib import aclosing

import httpx
import orjson
import pytest

from tests.support.data import DATA, needs_data
from tests.support.environment import configured
from tests.support.fhir_server import with_plain_references
from vouchline_clinical.inputs.outcomes import RECORD_TYPES
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.sources import FhirServer, group_members, read_record
from vouchline_shared.sources.failures import SourceUnavailable

WRAPPER = DATA.parent / "tools" / "fhir-server" / "serve.mjs"
PACKAGES = [f"@medplum/{name}@5.2.13" for name in ("fhir-router", "core", "definitions")]
pytestmark = [
    pytest.mark.slow,
    needs_data,
    pytest.mark.skipif(not WRAPPER.exists(), reason="the test FHIR server is absent"),
    pytest.mark.skipif(not shutil.which("npm"), reason="the test FHIR server needs Node and npm"),
]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fhir-server")
    shutil.copy(WRAPPER, folder)
    install = ["npm", "install", "--prefix", ".", "--ignore-scripts", "--prefer-offline", *PACKAGES]
    if subprocess.run(install, cwd=folder, capture_output=True).returncode:
        pytest.skip("npm couldn't install the test FHIR server's packages")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["node", "--experimental-websocket", WRAPPER.name, str(port)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as node:
        try:
            assert node.stdout.readline().startswith(b"ready")
            yield f"http://127.0.0.1:{port}/fhir"
        finally:
            node.terminate()


@pytest.fixture(scope="module")
def charts(url):
    """What was loaded, by patient id and then by "Type/id"."""
    loaded = {}
    with httpx.Client(base_url=url, trust_env=False) as http:
        for path in sorted((DATA / "fhir" / "synthea-newer").glob("*_*.json.gz"))[:2]:
            chart = {
                "{resourceType}/{id}".format(**each): each
                for each in with_plain_references(json.loads(gzip.decompress(path.read_bytes())))
                if each["resourceType"] in ("Patient", "Medication", *RECORD_TYPES)
            }
            for key, resource in chart.items():
                http.put(key, json=resource).raise_for_status()
            loaded[next(key for key in chart if key.startswith("Patient/"))[8:]] = chart
        members = [{"entity": {"reference": f"Patient/{each}"}} for each in loaded]
        group = {"resourceType": "Group", "id": "clinic", "type": "person", "actual": True}
        http.put("Group/clinic", json=group | {"member": members}).raise_for_status()
    return loaded


@pytest.fixture
async def server(url, charts):
    async with aclosing(
        configured({"VOUCHLINE_FHIR_URL": url}, FhirServer.from_environment)
    ) as connected:
        yield connected


def without_meta(resources):
    return {key: each | {"meta": None} for key, each in resources.items()}


async def test_a_groups_records_come_back_as_they_were_loaded(server, charts):
    assert await group_members(server, "clinic") == list(charts)
    for patient_id, chart in charts.items():
        record = await read_record(server, patient_id)
        assert (record.unavailable, record.dropped) == ((), 0)
        assert without_meta(parse_patient({"bundle": record.bundle}).resources) == without_meta(
            chart
        )
        again = await read_record(server, patient_id)
        assert orjson.dumps(again.bundle) == orjson.dumps(record.bundle)


async def test_a_search_by_encounter_goes_through_its_pages(server, charts):
    results = [
        r for r in next(iter(charts.values())).values() if r["resourceType"] == "Observation"
    ]
    encounter = results[-1]["encounter"]
    expected = {each["id"] for each in results if each["encounter"] == encounter}
    found = await server.search("Observation", {"encounter": encounter["reference"], "_count": "1"})
    assert {each["id"] for each in found} == expected
    assert len(expected) > 1


async def test_a_history_gives_the_versions(server, charts):
    patient_id = next(iter(charts))
    assert [each["id"] for each in await server.search(f"Patient/{patient_id}/_history")] == [
        patient_id
    ]


async def test_an_unknown_patient_is_not_found(server):
    with pytest.raises(SourceUnavailable, match="not_found"):
        await read_record(server, "nobody")

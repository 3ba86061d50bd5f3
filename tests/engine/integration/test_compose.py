import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import compose
from tests.support.data import REPOSITORY
from tests.support.records import bundle
from tests.support.stack import clean_environment, eventually
from vouchline_deploy.certificate import self_signed

UPKEEP = "docs/operations/how-to/deploy-with-compose.md"
CLI = "docker compose exec -T cli vouchline"
needs_curl = pytest.mark.skipif(not shutil.which("curl"), reason="the documented steps need curl")


@pytest.fixture
def docker(tmp_path, collector):
    stand_in = compose.Compose.prepare(tmp_path, collector.server_port)
    yield stand_in
    stand_in.down()


def documented(page, words):
    blocks = re.findall(r"```sh\n(.*?)```", (REPOSITORY / page).read_text(), re.DOTALL)
    (steps,) = (block for block in blocks if words in block)
    return steps


def shell(docker, steps):
    folders = [str(docker.folder), str(Path(sys.executable).parent), os.environ["PATH"]]
    environment = clean_environment() | {"PATH": os.pathsep.join(folders), "no_proxy": "127.0.0.1"}
    done = subprocess.run(
        ["sh", "-euc", steps],
        env=environment,
        cwd=docker.folder,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@needs_curl
@pytest.mark.slow
def test_the_readmes_four_steps_work_word_for_word(docker, collector):
    said = shell(docker, documented("README.md", "docker compose up"))
    assert "accepted\npaused_for_human_review\n" in said
    assert '"status":"approved"' in said
    assert '"referrals":[{"trial_id":"SYNTHETIC-T2D-01"' in said
    (trace_id,) = re.findall(r"http://127.0.0.1:16686/trace/(\w+)\n$", said)
    eventually(lambda: collector.services(trace_id) >= {"review", "intake", "governance"})


@needs_curl
@pytest.mark.slow
def test_the_documented_upkeep_works_word_for_word(docker):
    authority, _ = self_signed()
    for name, content in {
        "import/patients.json": json.dumps(bundle("brought-in")),
        "import/local.csv": "concept,synonym\nasthma,Quorble syndrome\n",
        "ca/hospital.pem": authority,
    }.items():
        (file := docker.folder / "mounts" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content)
    shell(docker, "docker compose up --detach --wait")

    said = shell(docker, documented(UPKEEP, "docker compose port"))
    assert "Pruned 0 runs" in said and "0 differed" in said and "vouchline_consumer_lag" in said
    assert authority in Path(docker.environment("intake")["SSL_CERT_FILE"]).read_text()

    shell(docker, f"{CLI} terms add import/local.csv")
    asked = f"{CLI} terms show; {CLI} patients find --json"
    before = shell(docker, asked)
    assert "local.csv" in before and "brought-in" in before
    shell(docker, documented(UPKEEP, "docker compose cp"))
    docker.down()
    shell(docker, documented(UPKEEP, "docker compose run"))
    assert shell(docker, asked) == before
    assert json.loads(shell(docker, f"{CLI} audit verify --json"))["ok"]


@pytest.mark.parametrize("name", compose.SERVICES)
def test_each_container_is_pinned_private_and_checked(name):
    service = compose.SERVICES[name]
    assert re.search(r":(local|\d+\.\d+)", service["image"])
    assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))
    assert "healthcheck" in service or name in ("secrets", "provision", "cli", "restore")
    assert "security_opt" not in service, "Docker from a snap refuses no-new-privileges"
    if service.get("command", [])[:2] == ["vouchline", "serve"]:
        secrets = [mount for mount in service["volumes"] if "secrets" in mount]
        assert secrets == [f"secrets-{name}:/vouchline/secrets/{name}:ro"]


def test_a_fhir_key_reaches_only_the_services_that_sign_with_it():
    holders = {
        name
        for name, service in compose.SERVICES.items()
        if "./mounts/fhir:/vouchline/fhir:ro" in service.get("volumes", ())
    }
    assert holders == {"intake", "handover"}


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not installed")
def test_docker_compose_accepts_the_file():
    done = subprocess.run(
        ["docker-compose", "config", "--quiet"], cwd=REPOSITORY, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")

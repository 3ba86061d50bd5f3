import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import compose
from tests.support.data import REPOSITORY
from tests.support.stack import clean_environment, eventually
from vouchline_deploy.local.leftovers import end


@pytest.mark.skipif(not shutil.which("curl"), reason="the README's steps need curl")
def test_the_readmes_four_steps_work_word_for_word(tmp_path, collector):
    blocks = re.findall(r"```sh\n(.*?)```", (REPOSITORY / "README.md").read_text(), re.DOTALL)
    (steps,) = (block for block in blocks if "docker compose up" in block)
    docker = compose.Compose.prepare(tmp_path, collector.server_port)
    path = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = clean_environment() | {"PATH": path, "no_proxy": "127.0.0.1"}
    try:
        done = subprocess.run(
            ["sh", "-euc", steps], env=environment, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0, done.stderr
        assert "accepted\npaused_for_human_review\n" in done.stdout
        assert '"status":"approved"' in done.stdout
        assert '"referrals":[{"trial_id":"SYNTHETIC-T2D-01"' in done.stdout
        (trace_id,) = re.findall(r"http://127.0.0.1:16686/trace/(\w+)\n$", done.stdout)
        eventually(lambda: collector.services(trace_id) >= {"review", "intake", "governance"})
    finally:
        for running in docker.started():
            if process := running.process():
                process.send_signal(signal.SIGINT)
        for running in docker.started():
            end(running, signal.SIGINT, 20)


@pytest.mark.parametrize("name", compose.SERVICES)
def test_each_container_is_pinned_private_and_checked(name):
    service = compose.SERVICES[name]
    assert re.search(r":(local|\d+\.\d+)", service["image"])
    assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))
    assert "healthcheck" in service or name in ("secrets", "provision", "cli")
    if service.get("command", [])[:2] == ["vouchline", "serve"]:
        secrets = [mount for mount in service["volumes"] if "secrets" in mount]
        assert secrets == [f"secrets-{name}:/vouchline/secrets/{name}:ro"]


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="docker-compose is not installed")
def test_docker_compose_accepts_the_file():
    done = subprocess.run(
        ["docker-compose", "config", "--quiet"], cwd=REPOSITORY, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")

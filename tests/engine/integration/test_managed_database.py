"""Upkeep as a role that owns its database, and is no superuser and can't make another."""

from contextlib import contextmanager
from pathlib import Path

import asyncpg
import pytest

from tests.support.own_servers import nats_cluster, postgres
from tests.support.records import bundle, study
from tests.support.stack import Stack
from vouchline_deploy.servers import Servers

pytestmark = pytest.mark.slow


@contextmanager
def managed(folder):
    folder.mkdir()
    stack = Stack(folder / "home")
    files = {name: Path(path) for name, path in stack.json("setup", "users").items()}
    role = files["postgres"].read_text().replace("CREATEDB", "NOCREATEDB")
    with (
        nats_cluster(folder / "nats", files["nats"]) as cluster,
        postgres(folder / "db", role, "CREATE DATABASE trials OWNER vouchline_admin") as url,
    ):
        stack.servers = Servers(stack.home.credentials, cluster.url, url)
        stack.options = ("--nats", cluster.url, "--postgres", url)
        yield stack


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Provisioned, backed up, and restored into other servers of the same kind."""
    folder = tmp_path_factory.mktemp("managed")
    with managed(folder / "first") as first, first.running(*first.options):
        first.import_items("trials", study("NCT94200001", "Type 2 diabetes"))
        first.screen(thread_id="ended", bundle=bundle())
        first.resume("ended", approved=True)
        first.screen(thread_id="paused", bundle=bundle())
        first.run("backup", folder / "data.zip")
    with managed(folder / "second") as second:
        second.run(
            "restore",
            folder / "data.zip",
            VOUCHLINE_DATABASE_URL=second.servers.database_url,
            VOUCHLINE_NATS_URL=second.servers.nats_url,
        )
        with second.running(*second.options):
            yield second


async def test_the_owner_prunes_and_rebuilds_and_the_audit_stays_append_only(site):
    assert site.json("rebuild") == {"runs": 3, "changed": 0, "incomplete": []}
    pruned = site.json("prune", "--run-days", 0, "--audit-days", 0)
    assert pruned["runs"] == 2 and pruned["events"] > 0

    assert site.resume("paused", approved=True).json()["status"] == "approved"
    assert site.json("audit", "verify")["ok"]
    async with site.servers.database() as connection:
        assert await connection.fetchval("SHOW is_superuser") == "off"
        for table in ("events", "checkpoints"):
            with pytest.raises(asyncpg.RaiseError, match="append-only"):
                await connection.execute(f"DELETE FROM audit.{table}")


async def test_an_erasure_after_a_restore_still_takes_all_that_goes_with_the_key(site):
    async with site.servers.database() as connection:
        sealed = "SELECT count(*) FROM store.artifacts WHERE key_id = $1"
        patient = site.settled("paused")["patient_id"]
        assert await connection.fetchval(sealed, patient)
        site.run("patients", "erase", patient)
        assert not await connection.fetchval(sealed, patient)

"""An outside plugin is added to a stack, uninstalled, restored elsewhere, and added again."""

import zipfile

import asyncpg
import pytest

from tests.support.data import OUTSIDE_PLUGINS
from tests.support.stack import Stack

pytestmark = pytest.mark.slow
STARTS = 'SELECT number, role FROM "order".starts ORDER BY 1'


async def rows(stack, user, query):
    async with stack.database(user) as connection:
        return [tuple(row) for row in await connection.fetch(query)]


def with_other_sql(backup, changed):
    with zipfile.ZipFile(backup) as before, zipfile.ZipFile(changed, "w") as after:
        for name in before.namelist():
            after.writestr(name, before.read(name).replace(b"'nobody'", b"'somebody'"))
    return changed


async def test_a_plugins_data_outlasts_it_and_its_users_do_not(tmp_path):
    installed = Stack(tmp_path / "home", PYTHONPATH=str(OUTSIDE_PLUGINS))
    with installed.running("--with", "tally,second"):
        services = {each["name"]: each["ready"] for each in installed.json("status")["services"]}
        assert services["order"]
        assert "handover" not in services
        assert await rows(installed, "order", STARTS) == [(1, "nobody"), (2, "order")]
        with pytest.raises(asyncpg.InsufficientPrivilegeError):
            await rows(installed, "order", "SELECT FROM review.tokens")
        told = installed.process("review").environ()
        assert told["VOUCHLINE_PLUGINS"] == "second,tally"
        assert told["VOUCHLINE_LEFT_OUT"] == "handover,research,restricted"
        assert installed.json("rebuild")["incomplete"] == []
    (installed.home.path / "word_lists").mkdir()
    (installed.home.path / "word_lists" / "ours.txt").write_text("ward")

    uninstalled, backup = Stack(installed.home.path), tmp_path / "backup"
    with uninstalled.running():
        with pytest.raises(asyncpg.InvalidAuthorizationSpecificationError):
            await rows(uninstalled, "order", STARTS)
        users = uninstalled.home.credentials.nats_config.read_text()
        assert '"review"' in users and '"order"' not in users
        uninstalled.run("backup", backup)

    restored = Stack(tmp_path / "restored")
    changed = with_other_sql(backup, tmp_path / "changed")
    refusal = restored.run("restore", changed, "--keys", f"{backup}.keys", status=2)
    assert "has been changed" in refusal.stderr
    restored.run("restore", backup)
    assert (restored.home.path / "word_lists" / "ours.txt").read_text() == "ward"
    restored.environment["PYTHONPATH"] = str(OUTSIDE_PLUGINS)
    with restored.running("--with", "tally"):
        assert await rows(restored, "order", STARTS) == [(1, "nobody"), (2, "order"), (3, "order")]
        assert await rows(restored, "admin", "SELECT count FROM second.tokens") == [(0,)]

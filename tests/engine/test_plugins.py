"""Naming, checking and deploying outside plugins, with no servers."""

import sys
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from tests.support.data import OUTSIDE_PLUGINS
from tests.support.stack import Stack
from vouchline_contracts.plugin import Artifact, Grants, Plugin, Role
from vouchline_contracts.registry import PluginError, Registry
from vouchline_deploy.compose import mount_points
from vouchline_deploy.environment import inherited
from vouchline_deploy.nats_config import permissions
from vouchline_deploy.selection import select
from vouchline_shared import plugins

ROLE = Role(name="counter", serve="tally:serve")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """This process, as if it had just started with the package installed."""
    monkeypatch.syspath_prepend(OUTSIDE_PLUGINS)
    monkeypatch.delitem(sys.modules, "tally", raising=False)
    monkeypatch.setenv("VOUCHLINE_HOME", str(tmp_path))
    monkeypatch.setattr(plugins, "_chosen", None)
    plugins.installed.cache_clear()
    yield tmp_path
    plugins.installed.cache_clear()


def outside():
    return [each.name for each in plugins.outside()]


def test_a_plugin_that_nobody_named_is_not_imported_and_displaces_none(home):
    select(["handover"])
    assert "tally" not in sys.modules
    assert "intake" in plugins.registry().services


def test_a_later_command_has_the_plugins_of_the_last_start_that_still_work(home, capsys):
    plugins.record_in(home).write_text("tally\nuninstalled\nbroken\nwrong\n")
    assert outside() == ["tally"]
    assert "The plugin broken can't be imported" in capsys.readouterr().err


def test_a_start_forgets_the_plugins_of_the_last(home):
    plugins.record_in(home).write_text("tally\n")
    assert "order" in permissions()
    select(["second"])
    assert outside() == ["second"]
    assert "order" not in permissions()


def test_a_plugins_secret_reaches_its_role_alone_and_nobody_when_it_is_left_out(home):
    secret = {"VOUCHLINE_TALLY_KEY": "x"}
    for named, roles in ((["tally"], ["order"]), ([], [])):
        select(named)
        assert [each for each in plugins.registry().services if inherited(secret, each)] == roles


@pytest.mark.parametrize(
    ("name", "status", "said"),
    [
        ("talley", 2, "'talley' is none of handover, research, restricted, broken"),
        ("broken", 1, "The plugin broken can't be imported: ModuleNotFoundError"),
        ("misnamed", 1, "The entry point misnamed should be a Plugin of that name."),
        ("wrong", 1, "The plugin wrong is declared wrongly: the role 'Idle' should be a name"),
        ("unfinished", 1, "names tally:nothing, which can't be imported"),
    ],
)
def test_a_plugin_that_cannot_run_is_refused_before_the_home_is_made(tmp_path, name, status, said):
    stack = Stack(tmp_path / "home", PYTHONPATH=str(OUTSIDE_PLUGINS))
    assert said in stack.run("up", "--detach", "--with", name, status=status).stderr
    assert not stack.home.path.exists()


@pytest.mark.parametrize(
    ("declared", "said"),
    [
        ({"roles": (replace(ROLE, name="a; DROP"),)}, "the role 'a; DROP' should be a name"),
        ({"roles": (replace(ROLE, name="a" * 49),)}, "48 at most"),
        ({"roles": (replace(ROLE, name="admin"),)}, "the engine uses the name of its role admin"),
        ({"roles": (replace(ROLE, name="review"),)}, "The role review is declared twice"),
        ({"roles": (replace(ROLE, name="review_requests"),)}, "The queue review_requests"),
        ({"roles": (replace(ROLE, reads="thread"),)}, "`reads` should be a tuple"),
        ({"roles": (replace(ROLE, reads=("nothing",)),)}, "which is no artifact kind"),
        ({"roles": (replace(ROLE, writes=("decision",)),)}, "none of its own artifact kinds"),
        ({"roles": (replace(ROLE, own_tables="ALL"),)}, "the privileges 'ALL' should be"),
        ({"roles": (replace(ROLE, keys="SELECT ON x TO y --"),)}, "the privileges"),
        ({"roles": (replace(ROLE, views=("a.b, c.d",)),)}, "the view 'a.b, c.d' should be"),
        ({"roles": (replace(ROLE, tables={"runs": "SELECT"}),)}, "the table 'runs' should be"),
        ({"roles": (replace(ROLE, tables={"audit.events": "INSERT"}),)}, "nothing on audit.events"),
        ({"roles": (replace(ROLE, caches={"DIR": "../up"}),)}, "the folder '../up' should be"),
        ({"artifacts": {"it's": Artifact("tally:Count")}}, "the artifact kind"),
        ({"artifacts": {"thread": Artifact("tally:Count")}}, "kind thread is declared twice"),
        ({"grants": {"coordinator": Grants(reads=("thread",))}}, "nothing to the coordinator"),
        ({"grants": {"audit": Grants()}}, "nothing to the audit"),
        ({"grants": {"review": Grants(writes=("thread",))}}, "none of its own artifact kinds"),
        ({"grants": {"nobody": Grants()}}, "which is no role"),
        ({"site_folders": {"secrets": None}}, "the engine uses the name of its folder secrets"),
        ({"migrations": Path("missing")}, "are no folder"),
    ],
)
def test_a_wrong_declaration_is_named(declared, said):
    with pytest.raises(PluginError, match=said):
        Registry([Plugin(name="tally", **declared)])


def test_compose_is_rendered_with_an_operators_plugin(home):
    stack = Stack(home, PYTHONPATH=str(OUTSIDE_PLUGINS))
    assert "--package" in stack.run("setup", "compose", "--with", "tally", status=2).stderr
    printed = stack.run("setup", "compose", "--with", "tally", "--package", "tally.whl").stdout
    services = yaml.safe_load(printed)["services"]

    added = {"PACKAGES": "tally.whl", "VOUCHLINE_PLUGINS": "tally"}
    assert services["secrets"]["build"]["args"] == added
    assert services["order"]["command"] == ["vouchline", "serve", "order"]
    assert "order" in services["cli"]["depends_on"]
    ours = [each for each in services.values() if each["image"].startswith("vouchline")]
    assert {each["environment"]["VOUCHLINE_PLUGINS"] for each in ours} == {"tally"}
    select(["tally"])
    volumes = {mount for each in ours for mount in each["volumes"] if not mount.startswith(".")}
    mounted = {mount.split(":")[1].removeprefix("/vouchline/") for mount in volumes}
    assert mounted == {"secrets", *mount_points()}

"""Declares teams. Their workers run outside the stack, so they need no role in it."""

from pathlib import Path

from vouchline_sdk import Artifact, Grants, Permission, Plugin
from vouchline_workflows.team.commands import COMMANDS

_HERE = "vouchline_workflows.team"
_VIEWS = "vouchline_contracts.views"

_ARTIFACTS = {
    "plan": Artifact(f"{_HERE}.models.artifacts:PinnedPlan"),
    "task": Artifact(f"{_HERE}.models.artifacts:PinnedTask"),
    "submission": Artifact(f"{_HERE}.models.artifacts:Submission"),
    "report": Artifact(f"{_VIEWS}.team:Report"),
    "note": Artifact(f"{_VIEWS}.team:Note"),
}

PLUGIN = Plugin(
    name="team",
    order=30,
    artifacts=_ARTIFACTS,
    grants={"review": Grants(writes=(*_ARTIFACTS,))},
    permissions={"plan": Permission(("reviewer",)), "work": Permission(("worker",))},
    migrations=Path(__file__).with_name("migrations"),
    commands=COMMANDS,
    run_hooks={"team": f"{_HERE}.commands.hooks:TeamHooks"},
    extension=f"{_HERE}.extension:EXTENSION",
)

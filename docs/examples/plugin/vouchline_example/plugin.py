"""Tells Vouchline what the workflow stores, who does its steps, and what each may read."""

from vouchline_sdk import Artifact, Grants, Plugin, Role

PLUGIN = Plugin(
    name="example",
    artifacts={
        "visit_request": Artifact("vouchline_example.models:Request"),
        "schedule": Artifact("vouchline_example.models:Schedule"),
        "schedule_findings": Artifact("vouchline_example.models:Findings"),
    },
    roles=(
        Role(
            name="planner",
            serve="vouchline_example.planner:serve",
            reads=("visit_request",),
            writes=("schedule",),
        ),
        Role(
            name="checker",
            serve="vouchline_example.checker:serve",
            reads=("visit_request", "schedule"),
            writes=("schedule_findings",),
        ),
    ),
    grants={"review": Grants(reads=("schedule", "schedule_findings"), writes=("visit_request",))},
    extension="vouchline_example.extension:EXTENSION",
)

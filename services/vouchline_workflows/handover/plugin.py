"""Declares the handover. It reads the patients whom screening's intake keeps."""

from pathlib import Path

from vouchline_sdk import Artifact, Grants, Plugin, Role
from vouchline_workflows.handover.commands import COMMANDS

_HERE = "vouchline_workflows.handover"

_ARTIFACTS = {
    "handover_request": Artifact(f"{_HERE}.models.summary:HandoverRequest"),
    "snapshot": Artifact(f"{_HERE}.models.summary:Snapshot"),
    "person": Artifact("vouchline_clinical.records:Person"),
    "summary": Artifact(f"{_HERE}.models.summary:Summary"),
    "shown_records": Artifact(f"{_HERE}.models.summary:ShownRecords"),
}

PLUGIN = Plugin(
    name="handover",
    order=20,
    roles=(
        Role(
            name="handover",
            serve=f"{_HERE}.roles.handover.app:serve",
            reads=("handover_request", "record"),
            writes=("snapshot", "person", "summary", "shown_records"),
            own_tables="SELECT, INSERT",
            permissions=("record:read", "fhir:read"),
            extra="handover",
            mounts=("fhir",),
            settings=(
                "vouchline_clinical.sources.settings:FhirSettings",
                f"{_HERE}.settings:HandoverSettings",
                f"{_HERE}.settings:SECTION_SERVERS",
            ),
        ),
    ),
    artifacts=_ARTIFACTS,
    grants={
        "review": Grants(
            reads=("summary", "shown_records"),
            writes=("handover_request",),
            views=("intake.patients_v1", "intake.placements_v1"),
            settings=("vouchline_clinical.sources.settings:FhirAddress",),
        ),
        "intake": Grants(reads=("person",)),
    },
    migrations=Path(__file__).with_name("migrations"),
    commands=COMMANDS,
    extension=f"{_HERE}.extension:EXTENSION",
)

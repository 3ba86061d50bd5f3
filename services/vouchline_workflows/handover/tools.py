"""The manifest of the handover's one tool."""

from vouchline_contracts.model import Model
from vouchline_contracts.tools import Tool
from vouchline_workflows.handover.models.summary import Section, Supplied, Window


class StayQuery(Model):
    patient: str
    sections: tuple[Section, ...]
    window: Window


READ_FHIR_STAY = Tool(
    name="read_fhir_stay",
    description="Reads a patient's results, medication and allergies from a server of the site.",
    input=StayQuery,
    output=Supplied,
    roles=("handover",),
    permission="fhir:read",
    risk="medium",
    timeout_seconds=600,
    max_calls=6,
)

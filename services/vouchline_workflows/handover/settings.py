"""What a site may set for handovers."""

from typing import Literal

from pydantic import Field

from vouchline_clinical.sources.settings import FhirSettings
from vouchline_sdk.settings import Settings
from vouchline_workflows.handover.models.summary import SECTIONS, Section


class HandoverSettings(Settings):
    """Handovers"""

    model_config = {"env_prefix": "VOUCHLINE_HANDOVER_"}

    on_failure: Literal["incomplete", "refuse"] = Field(
        "incomplete", description="`refuse` refuses an incomplete page for every caller."
    )


def _own_server(section: Section) -> type[FhirSettings]:
    class SectionSettings(FhirSettings):
        __doc__ = f"A FHIR server for the handover's {section} alone"
        model_config = {"env_prefix": f"VOUCHLINE_HANDOVER_{section.upper()}_"}

    return SectionSettings


SECTION_SERVERS = tuple(map(_own_server, SECTIONS))

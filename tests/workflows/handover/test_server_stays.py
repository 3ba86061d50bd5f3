from datetime import UTC, datetime

from tests.support.fhir_server import epic_outcome
from vouchline_workflows.handover.models.summary import SECTIONS, Window
from vouchline_workflows.handover.roles.handover.servers import read_stay
from vouchline_workflows.handover.tools import StayQuery

START, CUTOFF = (datetime(2025, 3, day, tzinfo=UTC) for day in (1, 2))


async def test_a_handover_knows_which_sections_a_server_lacks(connect, site):
    site.like_oracle()
    site.serves = site.serves - {"MedicationAdministration", "DiagnosticReport"}
    site.warnings = {"AllergyIntolerance": [epic_outcome(59204)]}
    window = Window(start=START, cutoff=CUTOFF, timezone="UTC")
    query = StayQuery(patient="ann", sections=SECTIONS, window=window)

    supplied = await read_stay(connect(), query, is_main=True)

    assert (supplied.failed, supplied.partial) == (("administrations",), ("allergies",))

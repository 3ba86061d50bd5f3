"""Invented patients and trials, labelled synthetic, for the demo and for trying Compose."""

from functools import partial
from pathlib import Path

import yaml

from vouchline_contracts.api import ScreeningBody
from vouchline_contracts.model import Json
from vouchline_sdk.storage import retry_while_unavailable
from vouchline_shared.errors import VouchlineError
from vouchline_workflows.screening.graphs import PATIENT_IMPORT, TRIAL_IMPORT
from vouchline_workflows.screening.review.demo.patients import synthetic_bundles
from vouchline_workflows.screening.review.demo.resources import this_month
from vouchline_workflows.screening.review.imports import Imports

SCENARIO_TRIAL = "SYNTHETIC-T2D-01"


def screening_of(scenario: str) -> ScreeningBody:
    return ScreeningBody(patient_id=f"synthetic-{scenario}", trials=(SCENARIO_TRIAL,))


def synthetic_trials() -> list[Json]:
    return list(yaml.safe_load_all(Path(__file__).with_name("trials.yaml").read_text("utf-8")))


async def load(imports: Imports) -> None:
    """Takes the same road as any import, and returns once the data is usable."""
    patients = [{"bundle": bundle} for bundle in synthetic_bundles(this_month())]
    started = [
        await retry_while_unavailable(partial(imports.start, workflow, items, "demo", replace=True))
        for workflow, items in ((PATIENT_IMPORT, patients), (TRIAL_IMPORT, synthetic_trials()))
    ]
    for run in started:
        status = (
            await retry_while_unavailable(partial(imports.finished, run.run_id, "demo"))
        ).status
        if status != "completed":
            raise VouchlineError(f"The import of the synthetic data is {status}.")

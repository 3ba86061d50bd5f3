"""Checks a request for a screening, and starts its run."""

import asyncio
from datetime import UTC, datetime
from functools import partial

from vouchline_clinical.inputs.patients import parse_patient
from vouchline_contracts.api import ScreeningBody
from vouchline_contracts.artifacts import Thread
from vouchline_contracts.model import Model, canonical_json
from vouchline_contracts.workflows import Workflow
from vouchline_sdk.review import KnownRun, NewRun, Runs, invalid
from vouchline_sdk.storage import Pool, load_queries
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.models.api import DEFAULT_TOP
from vouchline_workflows.screening.models.artifacts import ScreeningRequest, Search, Upload
from vouchline_workflows.screening.review.worklists.projection import add_rows, new_row

SQL = load_queries(__file__)


class Screenings:
    def __init__(self, pool: Pool, runs: Runs, workflow: Workflow, *, demo: bool) -> None:
        self._workflow = workflow
        self._pool = pool
        self._runs = runs
        self._demo = demo

    async def start(
        self,
        thread_id: str,
        body: ScreeningBody,
        requester: str,
        traceparent: str | None = None,
        *,
        built_in: bool = False,
        simulate_timeout: bool = False,
    ) -> KnownRun:
        uploads, synthetic = await self._patient(body)
        trials = await self.trials(body.trials or ())
        request = ScreeningRequest(
            patient_id=body.patient_id,
            as_of=body.as_of or datetime.now(UTC),
            as_of_given=body.as_of is not None,
        )
        search = Search(
            trials=trials,
            top=body.top or (0 if trials else DEFAULT_TOP),
            include_closed=body.include_closed,
            near=body.near,
            # A real patient is never offered an invented trial, except in the demo.
            include_synthetic=synthetic or self._demo,
        )
        asked = body.model_dump(exclude={"thread_id", "as_of"}, exclude_defaults=True)
        as_of = body.as_of and body.as_of.timestamp()
        new = NewRun(
            run_id=self._runs.id_of(thread_id),
            workflow=_with_a_timeout(self._workflow) if simulate_timeout else self._workflow,
            documents=(Thread(thread_id=thread_id), request, search, *uploads),
            requester=requester,
            as_sent=canonical_json([asked, as_of, built_in, simulate_timeout]),
            patient_id=body.patient_id,
            built_in=built_in,
            supersedes=await self._earlier_run(body.supersedes) if body.supersedes else None,
            traceparent=traceparent,
        )
        return await self._runs.start(new, partial(add_rows, rows=[new_row(new, request, search)]))

    async def _patient(self, body: ScreeningBody) -> tuple[list[Model], bool]:
        """The record to upload, if one came with the request, and whether it is synthetic."""
        if body.patient_id is not None:
            synthetic = await self._pool.fetchval(SQL["patient"], body.patient_id)
            if synthetic is None:
                raise invalid("unknown_patient", "No imported patient has this patient_id.")
            return [], synthetic
        content = {"note": body.note} if body.bundle is None else {"bundle": body.bundle}
        try:
            record = await asyncio.to_thread(parse_patient, content)
        except InputError as error:
            raise invalid("invalid_record", f"The record can't be read: {error}.") from None
        return [Upload(items=(content,))], record.synthetic

    async def trials(self, named: tuple[str, ...]) -> tuple[str, ...]:
        """As the catalogue spells them."""
        rows = await self._pool.fetch(SQL["trials"], named) if named else []
        found = {row["wanted"]: row["trial_id"] for row in rows}
        if unknown := [trial_id for trial_id in named if trial_id not in found]:
            listed = ", ".join(unknown[:10])
            raise invalid("unknown_trial", f"Not in the catalogue: {listed}. Import trials first.")
        return tuple(dict.fromkeys(found[trial_id] for trial_id in named))

    async def _earlier_run(self, thread_id: str) -> str:
        if earlier := await self._runs.find(self._runs.id_of(thread_id)):
            return earlier.run_id
        raise invalid("unknown_thread", "`supersedes` names no run.")


def _with_a_timeout(workflow: Workflow) -> Workflow:
    first, *rest = workflow.steps
    steps = (first.model_copy(update={"simulate_timeout": True}), *rest)
    return workflow.model_copy(update={"steps": steps})

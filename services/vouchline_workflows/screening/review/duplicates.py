"""Patients who may be one person, and a person's word on them, which is a run of its own."""

from uuid import uuid4

from vouchline_clinical.records import PatientLabel, identity_in
from vouchline_contracts.events import PairingRequested, PatientDataRead
from vouchline_sdk.review import NewRun, Runs, conflict, invalid, not_found
from vouchline_sdk.roles import Service
from vouchline_sdk.storage import load_queries
from vouchline_workflows.screening.graphs import PAIRING
from vouchline_workflows.screening.models.api import PairingView
from vouchline_workflows.screening.models.artifacts import Pairing
from vouchline_workflows.screening.models.worklists import Duplicate, DuplicateList, PatientLine
from vouchline_workflows.screening.review.worklists.projection import Projection

SQL = load_queries(__file__)
WAIT_SECONDS = 60


class Duplicates:
    def __init__(self, service: Service, runs: Runs, projection: Projection) -> None:
        self._pool = service.pool
        self._artifacts = service.artifacts
        self._runs = runs
        self._projection = projection

    async def count(self) -> int:
        total: int = await self._pool.fetchval(SQL["count"])
        return total

    async def of(self, patient_id: str) -> tuple[str, ...]:
        return tuple(other for (other,) in await self._pool.fetch(SQL["of"], patient_id))

    async def page(self, offset: int, limit: int, reader: str) -> DuplicateList:
        rows = await self._pool.fetch(SQL["page"], offset, limit)
        labels = await self._artifacts.present(label for row in rows for label in row["labels"])
        found = []
        for row in rows:
            first, second = (labels.get(PatientLabel, each) for each in row["labels"])
            if first and second:
                found.append(Duplicate(patients=(_line(first), _line(second)), why=row["why"]))
        if shown := {line.patient_id or "" for each in found for line in each.patients}:
            await self._runs.tell(PatientDataRead(reader=reader, what="list", patients=(*shown,)))
        return DuplicateList(total=await self.count(), duplicates=tuple(found))

    async def settle(self, pairing: Pairing, requester: str) -> PairingView:
        one, other = [
            await self._pool.fetchrow(SQL["patient"], each)
            for each in (pairing.patient_id, pairing.other_id)
        ]
        if one is None or other is None:
            unknown = pairing.other_id if one else pairing.patient_id
            raise not_found("unknown_patient", f"No patient has the patient_id {unknown}.")
        if pairing.patient_id == pairing.other_id:
            raise invalid("invalid_request", "Name two different patients.")
        is_one = one["patient_id"] == other["patient_id"]
        if is_one and not pairing.same:
            raise conflict("merged", "These two have been merged, which can't be undone.")
        if pairing.same and one["synthetic"] != other["synthetic"]:
            raise invalid("invalid_request", "A synthetic patient can't be merged with a real one.")
        pairing = pairing.model_copy(update={"other_id": other["patient_id"]})
        run = await self._runs.start(NewRun(f"m{uuid4().hex}", PAIRING, (pairing,), requester))
        both = (one["patient_id"], other["patient_id"])
        asked = PairingRequested(requester=requester, patients=both, same=pairing.same)
        await self._runs.tell(asked, run)
        run = await self._runs.wait(run, WAIT_SECONDS)
        if run.has_stopped and run.status != "completed":
            raise conflict("not_done", f"Nothing was changed: {run.failure or run.status}.")
        await self._projection.follow_merges()
        return PairingView(**dict(pairing), run_id=run.run_id, done=run.has_stopped)


def _line(label: PatientLabel) -> PatientLine:
    fields = label.model_dump(include={"patient_id", "source_id", "synthetic"})
    return PatientLine(**fields, identity=identity_in(label))

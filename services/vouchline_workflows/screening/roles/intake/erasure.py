"""Erases a patient, with every record of theirs that came with a request and is still unread."""

import asyncio

from vouchline_clinical.inputs.patients import parse_patient
from vouchline_sdk.roles import Attempt, Done, Service
from vouchline_sdk.storage import load_queries
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.models.artifacts import Erasure, Upload
from vouchline_workflows.screening.roles.intake.store import Register
from vouchline_workflows.screening.tools import ERASE_PATIENT

SQL = load_queries(__file__)


class Eraser:
    def __init__(self, service: Service, register: Register) -> None:
        self._pool = service.pool
        self._keys = service.keys
        self._artifacts = service.artifacts
        self._register = register

    async def erase(self, attempt: Attempt) -> Done:
        erasure = await attempt.read(Erasure)
        await attempt.tools.call(
            ERASE_PATIENT, self._register.erase, erasure, idempotency_key=erasure.patient_id
        )
        # Such a screening may be queued, cancelled or failed, so its own step may never come.
        for run_id, digest in await self._pool.fetch(SQL["unread_uploads"], erasure.patient_id):
            if await self._holds_the_erased(run_id, digest):
                await self._keys.destroy(self._pool, run_id)
            else:
                await self._pool.execute(SQL["clear"], run_id, erasure.patient_id)
        return Done()

    async def _holds_the_erased(self, run_id: str, digest: str) -> bool:
        if (upload := (await self._artifacts.present([digest])).get(Upload, digest)) is None:
            return False
        try:
            record = await asyncio.to_thread(parse_patient, upload.items[0])
        except InputError:
            # Nobody can tell whose it is, and no screening can be made from it.
            return True
        return await self._register.is_erased(self._pool, record, run_id)

"""Intake's steps: take patients in, turn one's record into facts, merge two, and erase one."""

import asyncio

from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.records import Person
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_clinical.tools import READ_RECORD
from vouchline_sdk.roles import Attempt, Done, Service, StepFailure, work
from vouchline_workflows.screening.code_versions import READER_VERSION
from vouchline_workflows.screening.models.artifacts import ScreeningRequest, Upload
from vouchline_workflows.screening.roles.intake.charts import Filing
from vouchline_workflows.screening.roles.intake.domain import build_profile, extract_facts
from vouchline_workflows.screening.roles.intake.duplicates import Pairer
from vouchline_workflows.screening.roles.intake.erasure import Eraser
from vouchline_workflows.screening.roles.intake.fetching import Fetcher
from vouchline_workflows.screening.roles.intake.importing import Importer
from vouchline_workflows.screening.roles.intake.store import Register
from vouchline_workflows.screening.running_versions import announced_terms


async def serve(service: Service) -> None:
    register = Register(service.pool, service.keys)
    pairer = Pairer(service, register)
    importer = Importer(service, register, pairer)
    intake = Intake(service, register, pairer, await announced_terms(service.pool))
    handlers = {
        "ingest": intake.ingest,
        "register_patients": importer.register_patients,
        "fetch_patients": Fetcher(service, importer.take_in_fetched).fetch_patients,
        "identify": intake.identify,
        "pair_patients": pairer.pair_patients,
        "erase": Eraser(service, register).erase,
    }
    service.in_background(pairer.index_earlier_charts())
    await work(service, handlers)


class Intake:
    def __init__(self, service: Service, register: Register, pairer: Pairer, terms: Terms) -> None:
        self._service = service
        self._register = register
        self._pairer = pairer
        self._terms = terms

    async def ingest(self, attempt: Attempt) -> Done:
        request = await attempt.read(ScreeningRequest)
        if request.patient_id is None:
            (content,) = (await attempt.read(Upload)).items
            record = await asyncio.to_thread(parse_patient, content)
            filing = Filing(self._service, self._register, attempt)
            chart, stored = await filing.file_request(record, keep=True)
            if not chart.imported_by:
                await self._pairer.flag(chart, record)
        else:
            stored = await self._register.current(request.patient_id) or {}
            if not stored:
                raise StepFailure("unknown_patient", retryable=False)
            attempt.key = None
            record = await attempt.read_with(READ_RECORD, stored["record"])
            if attempt.key and attempt.key.id != request.patient_id:
                # The patient has been merged into another.
                await self._service.keys.assign(self._service.pool, attempt.run_id, attempt.key.id)
        facts = await asyncio.to_thread(extract_facts, record, request.as_of, self._terms)
        facts = facts.model_copy(update={"reader": READER_VERSION})
        return Done(stored | await attempt.write(facts, build_profile(facts, self._terms)))

    async def identify(self, attempt: Attempt) -> Done:
        person = await attempt.read(Person)
        record = parse_patient({"bundle": person.patient, "synthetic": person.synthetic})
        await Filing(self._service, self._register, attempt).file_request(record, keep=False)
        return Done()

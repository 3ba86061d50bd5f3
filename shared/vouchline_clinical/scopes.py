"""Keeps a limited token to its wards and patients."""

from functools import partial

from vouchline_clinical.keyed_hashes import hide_ward
from vouchline_contracts.api import Scope
from vouchline_sdk.review import out_of_scope
from vouchline_sdk.roles import Service
from vouchline_sdk.storage import Conditions, load_queries

SQL = load_queries(__file__)


class PatientScopes:
    def __init__(self, service: Service) -> None:
        self._pool = service.pool
        self._keys = service.keys

    async def check_patient(self, scope: Scope, patient_id: str | None) -> None:
        """For what concerns no trial."""
        if scope.trials is not None:
            raise out_of_scope("trials")
        await self._check_patient(scope, patient_id)

    def check_ward(self, scope: Scope, ward: str) -> None:
        hide = partial(hide_ward, self._keys)
        if scope.wards is not None and hide(ward) not in map(hide, scope.wards):
            raise out_of_scope("wards")

    async def check_patient_of(self, scope: Scope, run_id: str) -> None:
        if scope.patients is not None or scope.wards is not None:
            await self._check_patient(
                scope, await self._pool.fetchval(SQL["patient_of_run"], run_id)
            )

    def limit_patients(self, scope: Scope, conditions: Conditions) -> None:
        if scope.patients is not None:
            conditions.add("screening.patient_id = ANY({})", scope.patients)
        if scope.wards is not None:
            conditions.add(SQL["on_wards"], [hide_ward(self._keys, ward) for ward in scope.wards])

    async def _check_patient(self, scope: Scope, patient_id: str | None) -> None:
        """A record sent with the request could claim to be anyone's, so it is in no scope."""
        if scope.patients is not None and patient_id not in scope.patients:
            raise out_of_scope("patients")
        if scope.wards is not None:
            wards = [hide_ward(self._keys, ward) for ward in scope.wards]
            if not await self._pool.fetchval(SQL["is_on_a_ward"], patient_id, wards):
                raise out_of_scope("wards")

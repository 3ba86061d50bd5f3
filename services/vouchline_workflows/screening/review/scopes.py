"""Keeps a limited token to its trials, wards and patients."""

from collections.abc import Collection

from vouchline_contracts.api import Scope, ScreeningBody
from vouchline_services.review.refusals import Refusal, forbidden
from vouchline_services.review.runs import KnownRun
from vouchline_shared.database import Conditions, load_queries
from vouchline_shared.service import Service
from vouchline_workflows.screening.models.artifacts import Search

SQL = load_queries(__file__)


class ScopeFilter:
    def __init__(self, service: Service) -> None:
        self._pool = service.pool
        self._keys = service.keys
        self._artifacts = service.artifacts

    async def limit(self, scope: Scope, body: ScreeningBody) -> ScreeningBody:
        """A token for some trials screens for those, unless it names fewer."""
        await self._check_patient(scope, body.patient_id)
        if scope.trials is None:
            return body
        trials = body.trials or scope.trials
        check_trials(scope, trials, body.top or 0)
        return body.model_copy(update={"trials": trials})

    async def check_patient(self, scope: Scope, patient_id: str | None) -> None:
        """For what concerns no trial."""
        if scope.trials is not None:
            raise _out_of_scope("trials")
        await self._check_patient(scope, patient_id)

    def check_ward(self, scope: Scope, ward: str) -> None:
        hide = self._keys.hide_ward
        if scope.wards is not None and hide(ward) not in map(hide, scope.wards):
            raise _out_of_scope("wards")

    async def check_run(self, scope: Scope, run: KnownRun) -> None:
        if scope.patients is not None or scope.wards is not None:
            patient_id = await self._pool.fetchval(SQL["patient_of_run"], run.run_id)
            await self._check_patient(scope, patient_id)
        if scope.trials is not None:
            if "search" not in run.request.inputs:
                raise _out_of_scope("trials")
            search = await self._artifacts.get(Search, run.request.inputs["search"])
            check_trials(scope, search.trials, search.top)

    def screenings(self, scope: Scope) -> Conditions:
        """The rows of the table of screenings that are in scope."""
        conditions = Conditions()
        self.limit_patients(scope, conditions)
        if scope.trials is not None:
            conditions.add(SQL["only_for_trials"], [trial_id.upper() for trial_id in scope.trials])
        return conditions

    def patients(self, scope: Scope) -> Conditions:
        """The rows of the register in scope. A trial's are those who were screened for it."""
        conditions = Conditions()
        self.limit_patients(scope, conditions)
        if scope.trials is not None:
            screened = SQL["screened"].replace("{for_trials}", SQL["only_for_trials"])
            conditions.add(screened, [trial_id.upper() for trial_id in scope.trials])
        return conditions

    def limit_patients(self, scope: Scope, conditions: Conditions) -> None:
        if scope.patients is not None:
            conditions.add("screening.patient_id = ANY({})", scope.patients)
        if scope.wards is not None:
            conditions.add(SQL["on_wards"], [self._keys.hide_ward(ward) for ward in scope.wards])

    async def _check_patient(self, scope: Scope, patient_id: str | None) -> None:
        """A record sent with the request could claim to be anyone's, so it is in no scope."""
        if scope.patients is not None and patient_id not in scope.patients:
            raise _out_of_scope("patients")
        if scope.wards is not None:
            wards = [self._keys.hide_ward(ward) for ward in scope.wards]
            if not await self._pool.fetchval(SQL["is_on_a_ward"], patient_id, wards):
                raise _out_of_scope("wards")


def is_for_some_patients(scope: Scope) -> bool:
    return bool(scope.patients or scope.wards)


def covers_trials(scope: Scope, trials: Collection[str], others: int = 0) -> bool:
    if scope.trials is None:
        return True
    allowed = {trial_id.upper() for trial_id in scope.trials}
    return not others and all(trial_id.upper() in allowed for trial_id in trials)


def check_trials(scope: Scope, trials: Collection[str], others: int = 0) -> None:
    if not covers_trials(scope, trials, others):
        raise _out_of_scope("trials")


def _out_of_scope(what: str) -> Refusal:
    return forbidden("out_of_scope", f"This token is limited to other {what}.")

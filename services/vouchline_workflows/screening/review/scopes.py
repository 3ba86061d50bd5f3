"""Keeps a limited token to its trials, as well as to its wards and patients."""

from collections.abc import Collection

from vouchline_clinical.scopes import PatientScopes
from vouchline_contracts.api import Scope, ScreeningBody
from vouchline_sdk.review import KnownRun, out_of_scope
from vouchline_sdk.roles import Service
from vouchline_sdk.storage import Conditions, load_queries
from vouchline_workflows.screening.models.artifacts import Search

SQL = load_queries(__file__)


class ScopeFilter(PatientScopes):
    def __init__(self, service: Service) -> None:
        super().__init__(service)
        self._artifacts = service.artifacts

    async def limit(self, scope: Scope, body: ScreeningBody) -> ScreeningBody:
        """A token for some trials screens for those, unless it names fewer."""
        await self._check_patient(scope, body.patient_id)
        if scope.trials is None:
            return body
        trials = body.trials or scope.trials
        check_trials(scope, trials, body.top or 0)
        return body.model_copy(update={"trials": trials})

    async def check_run(self, scope: Scope, run: KnownRun) -> None:
        await self.check_patient_of(scope, run.run_id)
        if scope.trials is not None:
            if "search" not in run.request.inputs:
                raise out_of_scope("trials")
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


def is_for_some_patients(scope: Scope) -> bool:
    return bool(scope.patients or scope.wards)


def covers_trials(scope: Scope, trials: Collection[str], others: int = 0) -> bool:
    if scope.trials is None:
        return True
    allowed = {trial_id.upper() for trial_id in scope.trials}
    return not others and all(trial_id.upper() in allowed for trial_id in trials)


def check_trials(scope: Scope, trials: Collection[str], others: int = 0) -> None:
    if not covers_trials(scope, trials, others):
        raise out_of_scope("trials")

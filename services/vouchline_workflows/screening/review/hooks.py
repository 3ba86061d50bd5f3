"""How the review service treats a screening, and the runs that change its data."""

from collections.abc import Iterable, Mapping, Sequence

from vouchline_clinical.masking import masked
from vouchline_clinical.records import PatientLabel
from vouchline_contracts.api import ResumeBody, RunView, Scope
from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.model import Json, content_digest
from vouchline_contracts.runs import Review, Run, RunStatus
from vouchline_sdk.review import Caller, Documents, Hooks, KnownRun, standing_decision
from vouchline_sdk.storage import Connection, Document, expect, kind_of, load_queries
from vouchline_workflows.screening.models.artifacts import LogEntry
from vouchline_workflows.screening.models.assessments import Assessment
from vouchline_workflows.screening.pages import runs
from vouchline_workflows.screening.review.ages import with_ages
from vouchline_workflows.screening.review.erasures import cancel_unreadable
from vouchline_workflows.screening.review.evidence import plain_quotes
from vouchline_workflows.screening.review.holds import Holds
from vouchline_workflows.screening.review.parts import Screening
from vouchline_workflows.screening.review.protocols import Protocols
from vouchline_workflows.screening.review.referrals import with_referrals

SQL = load_queries(__file__)


class _Hooks(Hooks):
    @property
    def parts(self) -> Screening:
        return self.context.of(Screening)


class ScreeningHooks(_Hooks):
    page = "screening_run.html"
    page_values = staticmethod(runs.page_values)
    read_form = staticmethod(runs.read_form)

    def shown(self, run: Run) -> Iterable[str]:
        # Nobody should act on an assessment that the verifier hasn't seen.
        verified = ("assessment", "verification") if "verification" in run.artifacts else ()
        return ("patient_label", *verified, "log_entry")

    async def fields(self, run: KnownRun, documents: Documents, caller: Caller) -> Json:
        label = _find(PatientLabel, documents)
        assessment, entry = _find(Assessment, documents), _find(LogEntry, documents)
        if assessment and not caller.identifies:
            assessment = with_ages(assessment)
        fields = label.model_dump(include={"patient_id", "source_id", "synthetic"}) if label else {}
        plain, candidates = {}, assessment.candidates if assessment else ()
        if decision := standing_decision(run, documents):
            candidates = tuple(each.with_overrides(decision.overrides) for each in candidates)
        if assessment and run.state:
            record = run.state.artifacts.get("record")
            plain = await plain_quotes(self.context.artifacts, assessment, record)
            fields |= dict(assessment) | {"verification": documents["verification"]}
        fields |= await self.parts.history.of(run, assessment, plain, caller)
        past = await self.context.of(Holds).of(run, candidates, caller, entry)
        return (
            fields
            | vars(past)
            | {
                "candidates": candidates,
                "plain_quotes": plain,
                "referrals": entry.referrals if entry else (),
                "notices": (*fields.get("notices", ()), *past.notices),
            }
        )

    def mask(self, view: RunView, documents: Documents) -> RunView:
        label = _find(PatientLabel, documents)
        return masked(view, label) if label else view

    def measures(self, view: RunView) -> Json:
        verdicts = [
            [each.trial_id, each.recommendation, [one.status for one in each.criteria]]
            for each in view.candidates
        ]
        return {
            "citation_errors": view.verification and len(view.verification.faults),
            "result_digest": content_digest(verdicts) if verdicts else None,
        }

    async def check_scope(self, run: KnownRun, scope: Scope) -> None:
        await self.parts.scopes.check_run(scope, run)

    def check_retry(self, run: Run, caller: Caller) -> None:
        if "send_referrals" in run.steps and run.steps["send_referrals"].attempt:
            caller.require("send")

    async def check_current(self, run: KnownRun, caller: Caller) -> None:
        await self.parts.scheduler.freshness.check_approval(run, caller)

    async def complete(
        self, decision: ReviewDecision, run: KnownRun, pause: Review, body: ResumeBody, by: Caller
    ) -> ReviewDecision:
        return await with_referrals(self.context, decision, run, pause, body, by)

    async def on_decided(self, connection: Connection, run_ids: Sequence[str]) -> None:
        await connection.execute(SQL["take_off_the_queue"], run_ids)

    async def on_stopped(self, statuses: Mapping[str, RunStatus]) -> None:
        scheduler = self.parts.scheduler
        await scheduler.projection.refresh([*statuses])
        # Its data may have changed while it ran.
        await scheduler.freshness.mark([*statuses])
        scheduler.wake()


class DataChangeHooks(_Hooks):
    async def on_stopped(self, statuses: Mapping[str, RunStatus]) -> None:
        self.parts.scheduler.note_changed_data()


class ErasureHooks(DataChangeHooks):
    async def on_stopped(self, statuses: Mapping[str, RunStatus]) -> None:
        await cancel_unreadable(self.context.pool, self.context.runs)
        await super().on_stopped(statuses)


class PatientImportHooks(DataChangeHooks):
    async def on_stopped(self, statuses: Mapping[str, RunStatus]) -> None:
        await super().on_stopped(statuses)
        # Its request names many patients, so erasing one of them could never reach it.
        for run_id in statuses:
            await self.context.keys.destroy(self.context.pool, run_id)


class ProtocolHooks(DataChangeHooks):
    page = "protocol_run.html"

    def shown(self, run: Run) -> Iterable[str]:
        return ("protocol_proposal",)

    async def fields(self, run: KnownRun, documents: Documents, caller: Caller) -> Json:
        own = await self.context.of(Protocols).fields(run.state) if run.state else {}
        return {"proposal": documents.get("protocol_proposal")} | own

    async def check_current(self, run: KnownRun, caller: Caller) -> None:
        await self.context.of(Protocols).check_approval(run, caller)


def _find(model: type[Document], documents: Documents) -> Document | None:
    document = documents.get(kind_of(model))
    return None if document is None else expect(model, document)

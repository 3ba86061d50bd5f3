"""The catalogue as people read it, and the runs in which they correct a protocol."""

from typing import Any

from vouchline_clinical.inputs.trials import parse_trial
from vouchline_contracts.api import Scope
from vouchline_contracts.artifacts import ReviewDecision, Thread
from vouchline_contracts.model import canonical_json
from vouchline_contracts.runs import Run
from vouchline_contracts.views.protocols import Corrections, ProtocolProposal
from vouchline_contracts.views.rules import CompiledCriteria
from vouchline_contracts.views.trials import Trial
from vouchline_sdk.review import Caller, Component, KnownRun, NewRun, conflict, invalid, not_found
from vouchline_sdk.storage import Conditions, load_queries
from vouchline_shared.errors import InputError
from vouchline_workflows.screening.graphs import PROTOCOL
from vouchline_workflows.screening.models.protocols import (
    ProtocolDraft,
    listed_wording,
    protocol_version,
)
from vouchline_workflows.screening.models.worklists import (
    DraftLine,
    ProtocolBody,
    ProtocolVersion,
    ProtocolView,
    TrialLine,
    TrialList,
)
from vouchline_workflows.screening.review.scopes import check_trials
from vouchline_workflows.screening.settings import ModelName

SQL = load_queries(__file__)


def _unset(draft: ProtocolDraft) -> dict[str, Any]:
    """What a draft of an earlier version lacks, so that sending it again is still a repeat."""
    later = {name: True for name in ("target", "ask_model") if not getattr(draft, name)}
    return later | {"edits": {"__all__": {"drafted_by"}}}


class Protocols(Component):
    async def search(self, words: str | None, offset: int, limit: int, scope: Scope) -> TrialList:
        """The latest changes first."""
        conditions = Conditions()
        for word in (words or "").lower().split():
            conditions.add(
                "strpos(lower(concat(trial_id, ' ', title, ' ', conditions)), {}) > 0", word
            )
        if scope.trials is not None:
            conditions.add("upper(trial_id) = ANY({})", [each.upper() for each in scope.trials])
        query = conditions.within(SQL["list"], offset=offset, limit=limit)
        rows = await self._pool.fetch(query, *conditions.arguments)
        total = await self._pool.fetchval(conditions.within(SQL["count"]), *conditions.arguments)
        return TrialList(total=total, trials=tuple(TrialLine(**row) for row in rows))

    async def has(self, trial_id: str) -> bool:
        return bool(await self._pool.fetchrow(SQL["find"], trial_id))

    async def view(self, trial_id: str, scope: Scope) -> ProtocolView:
        check_trials(scope, [trial_id])
        row = None if "\0" in trial_id else await self._pool.fetchrow(SQL["find"], trial_id)
        if row is None:
            raise not_found("unknown_trial", "No trial in the catalogue has this id.")
        versions = await self._pool.fetch(SQL["versions"], row["trial_id"])
        documents = await self._artifacts.present(
            [row["corrections"], *(each["decision"] for each in versions)]
        )
        compiled = await self._artifacts.get(CompiledCriteria, row["criteria"])
        corrections = (documents.get(Corrections, row["corrections"]) or Corrections()).by_wording()
        wordings = [listed_wording(each) for each in compiled.criteria]
        decisions = [documents.get(ReviewDecision, each["decision"]) for each in versions]
        return ProtocolView(
            trial=await self._artifacts.get(Trial, row["trial"]),
            target=compiled.target,
            criteria=compiled.criteria,
            corrected=tuple(n for n, each in enumerate(wordings) if each in corrections),
            lapsed=tuple(each for key, each in corrections.items() if key not in wordings),
            versions=tuple(
                ProtocolVersion(approved_by=decision.reviewer_name if decision else None, **each)
                for each, decision in zip(versions, decisions, strict=True)
            ),
        )

    async def propose(self, thread_id: str, body: ProtocolBody, caller: Caller) -> KnownRun:
        if body.protocol is not None:
            try:
                trial_id = parse_trial(body.protocol).trial_id
            except InputError as error:
                raise invalid("invalid_protocol", f"The protocol can't be read: {error}.") from None
        elif row := await self._pool.fetchrow(SQL["find"], body.trial):
            trial_id = row["trial_id"]
        else:
            raise invalid("unknown_trial", "No trial in the catalogue has this id.")
        if body.draft and not ModelName().name:
            detail = "Start Vouchline with VOUCHLINE_MODEL_URL and VOUCHLINE_MODEL_NAME."
            raise invalid("no_model", f"No language model is set to draft rules. {detail}")
        if body.based_on:
            await self.check_not_amended(trial_id, body.based_on)
        draft = ProtocolDraft(
            trial_id=trial_id,
            protocol=body.protocol,
            criteria_text=body.criteria,
            edits=body.edits,
            target=body.target,
            ask_model=body.draft,
        )
        documents = (Thread(thread_id=thread_id), draft)
        as_sent = canonical_json(draft.model_dump(exclude=_unset(draft)))
        return await self._runs.start(
            NewRun(self._runs.id_of(thread_id), PROTOCOL, documents, caller.id, as_sent)
        )

    async def drafts(self) -> list[DraftLine]:
        rows = await self._pool.fetch(SQL["drafts"])
        found = await self._artifacts.present(
            row[name] for row in rows for name in ("thread", "draft")
        )
        return [
            DraftLine(thread_id=thread.thread_id, trial_id=draft.trial_id, **row)
            for row in rows
            if (thread := found.get(Thread, row["thread"]))
            and (draft := found.get(ProtocolDraft, row["draft"]))
        ]

    async def draft_of(self, run: KnownRun) -> ProtocolDraft:
        if "protocol_draft" not in run.request.inputs:
            raise not_found("not_a_draft", "This run is no draft of a protocol.")
        return await self._artifacts.get(ProtocolDraft, run.request.inputs["protocol_draft"])

    async def check_approval(self, run: KnownRun, caller: Caller) -> None:
        caller.require("publish")
        if not run.state or not run.state.open_review:
            return
        digest = run.state.artifacts["protocol_proposal"]
        proposal = await self._artifacts.get(ProtocolProposal, digest)
        if not proposal.can_be_approved:
            raise conflict("unreadable_rules", "Some rules can't be read. Correct them first.")
        if await self._is_outdated(proposal):
            detail = "The protocol has changed since this draft. Start from its current version."
            raise conflict("outdated", detail)

    async def check_not_amended(self, trial_id: str, version: str | None) -> None:
        """A text written from `version`, or for a new trial, would undo what came since."""
        row = await self._pool.fetchrow(SQL["then_and_now"], trial_id, version)
        if row is None:
            return
        if row["then"]:
            trials = await self._artifacts.get_many(Trial, [row["then"], row["now"]])
            if len({protocol_version(each, Corrections()) for each in trials}) == 1:
                return
        detail = "The protocol has been amended since this text was written, which would undo that."
        raise conflict("outdated", f"{detail} Start from its current version.")

    async def fields(self, run: Run) -> dict[str, Any]:
        """Of a draft's `RunView`."""
        if not run.open_review:
            return {}
        proposal = await self._artifacts.get(ProtocolProposal, run.artifacts["protocol_proposal"])
        return {"outdated": "protocol" if await self._is_outdated(proposal) else None}

    async def _is_outdated(self, proposal: ProtocolProposal) -> bool:
        current: str | None = await self._pool.fetchval(SQL["version"], proposal.trial.trial_id)
        return current != proposal.based_on

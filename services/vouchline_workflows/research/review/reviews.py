"""Starts literature reviews, and shows them."""

import secrets
from collections.abc import Mapping

from vouchline_contracts.model import Json, Model
from vouchline_contracts.runs import Run
from vouchline_contracts.views.literature import LiteratureView, Strategy
from vouchline_sdk.review import Caller, Component, KnownRun, Project, require_running
from vouchline_workflows.research.literature.artifacts import (
    AccessSpec,
    AssertionsSpec,
    ExportsSpec,
    Library,
    PinnedProtocol,
    StrategySpec,
    Synthesis,
)
from vouchline_workflows.research.literature.graph import literature_workflow
from vouchline_workflows.research.literature.judgements import Ledger
from vouchline_workflows.research.literature.opinions import unresolved
from vouchline_workflows.research.literature.protocol import SearchPlan
from vouchline_workflows.research.models.api import LiteratureBody
from vouchline_workflows.research.models.artifacts import Delivery, Origin
from vouchline_workflows.research.review.gates import ENDED_WELL, gates_of, sources_of
from vouchline_workflows.research.review.ledgers import STAGES, Ledgers, next_round
from vouchline_workflows.research.review.record_screening import RecordScreening

_REOPENED = ("search", *STAGES)


class Reviews(Component):
    async def submit(self, body: LiteratureBody, caller: Caller) -> tuple[str, KnownRun]:
        if not body.protocol.offline:
            caller.require("fetch")
        project = _project_of(body)
        require_running("research")

        async def from_last_run(earlier: Run) -> Mapping[str, Model]:
            kept = {
                each: await self._context.of(Ledgers).ledger(earlier, each) for each in _REOPENED
            }
            if body.reopen:
                kept[body.reopen] = next_round(kept[body.reopen])
            return {f"{stage}_ledger": each for stage, each in kept.items()}

        return await self._context.projects.submit(
            project, body, caller, None if body.fresh else from_last_run
        )

    async def fields(self, run: Run) -> Json:
        """Of a `RunView`."""
        records = self._context.of(RecordScreening)
        named, document = run.artifacts, records.document
        protocol = (await document(PinnedProtocol, run, "review_protocol")).protocol
        view: Json = {
            "question": protocol.question,
            "path": (await self._artifacts.get(Origin, named["origin"])).path,
            "awaiting": run.open_review and run.open_review.step,
        }
        if "strategy" in named:
            view["strategy"] = await document(Strategy, run, "strategy")
        if "library" in named:
            view["sources"] = (await document(Library, run, "library")).sources
            screening = await records.screening(run)
            disputes = screening.disagreements + await records.over_evidence(run)
            view |= {"screening": screening.counts(), "disagreements": len(unresolved(disputes))}
        if run.status in ENDED_WELL:
            said = await self._artifacts.get(Synthesis, named["synthesis"])
            delivery = await self._artifacts.get(Delivery, named["delivery"])
            view |= {"flow": said.flow, "answers": said.answers, "outputs": (*delivery.files,)}
            view["result_digest"] = delivery.result_digest
        return {"literature": LiteratureView(**view), "gates": await gates_of(run, self._artifacts)}


def _project_of(body: LiteratureBody) -> Project:
    protocol, files = body.protocol, {each.name: each for each in body.files}
    exports, export_files = sources_of("data", (("imports", e) for e in protocol.imports), files)
    named = [(slot, each) for slot in ("full_texts", "lookups") for each in getattr(protocol, slot)]
    texts, text_files = sources_of("reference", named, files)
    plan = SearchPlan(**{name: getattr(protocol, name) for name in SearchPlan.model_fields})
    ledger = Ledger(id=secrets.token_hex(16))
    inputs: dict[str, Model] = {
        "origin": Origin(path=body.path),
        "review_protocol": PinnedProtocol(protocol=protocol),
        "strategy_spec": StrategySpec(plan=plan),
        "exports_spec": ExportsSpec(exports=protocol.imports),
        "access_spec": AccessSpec(offline=protocol.offline),
        "assertions": AssertionsSpec(claims=protocol.claims),
        "data_sources": exports,
        "reference_sources": texts,
        **{f"{stage}_ledger": ledger for stage in _REOPENED},
    }
    return Project(
        name=body.name,
        identity=body.path,
        workflow=literature_workflow([*export_files], [*text_files]),
        inputs=inputs | export_files | text_files,
    )

"""Starts studies, and shows them."""

from collections.abc import Iterator, Mapping

from vouchline_contracts.model import Json, Model
from vouchline_contracts.runs import Run
from vouchline_contracts.topology import PATIENT_DATA_KEY
from vouchline_contracts.views.research import Manifest, ProjectMap, Source
from vouchline_contracts.views.study import DatasetRecord, StudyView
from vouchline_sdk.review import (
    Caller,
    Component,
    KnownRun,
    Project,
    conflict,
    invalid,
    require_running,
)
from vouchline_sdk.storage import Missing
from vouchline_shared.errors import InputError
from vouchline_workflows.research.models.api import StudyBody
from vouchline_workflows.research.models.artifacts import (
    GATES,
    Delivery,
    GateVerdict,
    Origin,
    Previews,
)
from vouchline_workflows.research.plugin import restricted
from vouchline_workflows.research.review.gates import ENDED_WELL, gates_of, sources_of
from vouchline_workflows.research.study import registry
from vouchline_workflows.research.study.artifacts import (
    ChecksSpec,
    ClaimsSpec,
    DataSpec,
    Interpretation,
    MethodSpec,
    PinnedContract,
)
from vouchline_workflows.research.study.changes import changes_since
from vouchline_workflows.research.study.contract import Constraints, Contract, Method, ReadingRules
from vouchline_workflows.research.study.graph import STUDY, study_workflow


class Studies(Component):
    async def submit(self, body: StudyBody, caller: Caller) -> tuple[str, KnownRun]:
        contract = body.contract
        if any(source.url for _, source in (*_data(contract), *_references(contract))):
            if contract.patient_data:
                detail = "The workers for patient data can't download. Name files instead."
                raise invalid("no_downloads", detail)
            caller.require("fetch")
        project = _project_of(body)
        require_running("restricted" if contract.patient_data else "research")

        async def from_last_run(earlier: Run) -> Mapping[str, Model]:
            changed = await self._changed(earlier, contract.constraints)
            return {"method_spec": project.inputs["method_spec"].model_copy(update=changed)}

        return await self._context.projects.submit(project, body, caller, from_last_run)

    async def fields(self, run: Run) -> Json:
        """Of a `RunView`."""
        named = run.artifacts | {"manifest": run.steps["take_in"].outputs.get("manifest", "")}
        named["method"] = run.steps["method_gate"].outputs.get("verdict", "")
        if not run.steps["conclusion_gate"].gate:
            named.pop("interpretation", None)
        if run.status not in ENDED_WELL:
            named.pop("delivery", None)
        shown = ("contract", "origin", "project_map", "manifest", "dataset_record", "method")
        found = await self._artifacts.present(
            map(named.get, (*shown, "interpretation", "delivery"))
        )
        pinned, origin = (
            found.get(PinnedContract, named["contract"]),
            found.get(Origin, named["origin"]),
        )
        if not (pinned and origin):
            raise Missing
        said = found.get(Interpretation, named.get("interpretation"))
        delivery = found.get(Delivery, named.get("delivery"))
        method = found.get(GateVerdict, named["method"])
        study = StudyView(
            task=pinned.contract.task,
            path=origin.path,
            patient_data=pinned.contract.patient_data,
            project_map=found.get(ProjectMap, named.get("project_map")),
            manifest=found.get(Manifest, named["manifest"]),
            dataset=found.get(DatasetRecord, named.get("dataset_record")),
            contrast=method.contrast if method else "",
            claims=said.claims if said else (),
            limits=said.limits if said else (),
            outputs=tuple(delivery.files) if delivery else (),
            result_digest=delivery.result_digest if delivery else None,
        )
        return {"study": study, "gates": await gates_of(run, self._artifacts)}

    async def previews(self, known: KnownRun, caller: Caller) -> Previews:
        """For the pages. Those of patient data are only for someone who answers the gates."""
        run = known.state
        if (
            not run
            or known.workflow != STUDY
            or (_is_restricted(run) and "decide" not in caller.permissions)
        ):
            return Previews(gates={})
        states = (run.steps[f"{gate}_gate"] for gate in GATES)
        digests = [each.outputs.get("verdict") for each in states if each.gate]
        found = await self._artifacts.present(digests)
        verdicts = filter(None, (found.get(GateVerdict, each) for each in digests))
        return Previews(gates={each.gate: each.preview for each in verdicts if each.preview})

    async def previews_to_keep(self, known: KnownRun, caller: Caller) -> Previews:
        if known.state and _is_restricted(known.state):
            detail = "Patient data leaves only by the export gate. See its figures in the pages."
            raise conflict("patient_data", detail)
        return await self.previews(known, caller)

    async def _changed(self, earlier: Run, now: Constraints) -> Json:
        spec = await self._artifacts.get(MethodSpec, earlier.inputs["method_spec"])
        has_results = earlier.steps["analyse"].status == "completed"
        return {"changed": changes_since(spec, now, has_results=has_results)}


def _is_restricted(run: Run) -> bool:
    return any(each.role == restricted("pipeline") for each in run.workflow.steps)


def _project_of(body: StudyBody) -> Project:
    contract, files = body.contract, {each.name: each for each in body.files}
    try:
        registry.require_task(contract.task)
        lines = {line: registry.gates_for(line) for line in contract.validation}
    except InputError as error:
        raise invalid("unregistered", str(error)) from None
    data, data_files = sources_of("data", _data(contract), files)
    references, reference_files = sources_of("reference", _references(contract), files)
    constraints = dict(contract.constraints)
    rules = ReadingRules(**{name: constraints[name] for name in ReadingRules.model_fields})
    method = Method(**{name: constraints[name] for name in Method.model_fields})
    inputs: dict[str, Model] = {
        "origin": Origin(path=body.path),
        "listing": body.listing,
        "contract": PinnedContract(contract=contract),
        "data_sources": data,
        "reference_sources": references,
        "data_spec": DataSpec(
            rules=rules, dataset=contract.dataset, patient_data=contract.patient_data
        ),
        "method_spec": MethodSpec(task=contract.task, method=method),
        "claims_spec": ClaimsSpec(claims=contract.claims),
    }
    for gate in GATES:
        own = tuple(line for line, gates in lines.items() if gate in gates)
        inputs[f"{gate}_checks"] = ChecksSpec(lines=own)
    return Project(
        name=body.name,
        identity=[body.path, contract.patient_data],
        workflow=study_workflow(
            [*data_files], [*reference_files], patient_data=contract.patient_data
        ),
        inputs=inputs | data_files | reference_files,
        kept_under=PATIENT_DATA_KEY if contract.patient_data else None,
    )


def _data(contract: Contract) -> Iterator[tuple[str, Source]]:
    for slot, named in contract.inputs:
        if named and slot != "gene_sets":
            yield from ((slot, each) for each in (named if isinstance(named, tuple) else [named]))


def _references(contract: Contract) -> Iterator[tuple[str, Source]]:
    if contract.inputs.gene_sets:
        yield "gene_sets", contract.inputs.gene_sets
    cited = (each.citation.source for each in contract.claims if each.citation)
    yield from (("cited", each) for each in dict.fromkeys(filter(None, cited)))

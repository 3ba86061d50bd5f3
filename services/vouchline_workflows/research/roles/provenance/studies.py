"""A study's outputs."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import yaml

from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.views.research import Taken
from vouchline_contracts.views.study import DatasetRecord
from vouchline_workflows.research.models.artifacts import Delivery, StoredFile
from vouchline_workflows.research.roles.provenance import rendering
from vouchline_workflows.research.roles.provenance.crates import (
    CrateContents,
    GateOutcome,
    crate_of,
)
from vouchline_workflows.research.study.artifacts import AnalysisPlan, Fit, Interpretation, Prepared
from vouchline_workflows.research.study.contract import Contract

ROWS_SHOWN = 20
_DOMAIN = re.compile(r"(?<=\S)@[\w-]+(?:\.[\w-]+)+")
# Other people's texts, and their authors' addresses, aren't ours to pass on.
_ONLY_DESCRIBED = ("geo_record", "cited")


@dataclass(frozen=True)
class FinishedStudy:
    contract: Contract
    files: Sequence[tuple[Taken, bytes]]
    dataset: DatasetRecord
    prepared: Prepared
    plan: AnalysisPlan
    fit: Fit
    said: Interpretation
    gates: Sequence[GateOutcome]


def delivery_of(study: FinishedStudy) -> Delivery:
    study = replace(study, gates=[(e, _without_addresses(answer)) for e, answer in study.gates])
    contract, fit, said = study.contract, study.fit, study.said
    rows = [*zip(fit.genes, *fit.columns.values(), strict=True)]
    is_csv = contract.outputs.result_table.lower().endswith((".csv", ".csv.gz"))
    result = rendering.table(["gene_id", *fit.columns], rows, "," if is_csv else "\t")
    if fit.is_differential:
        order = fit.numbers("padj")
        rows = [
            rows[n]
            for n in sorted(
                range(len(rows)), key=lambda n: 2 if order[n] is None else order[n] or 0
            )
        ]
    outputs = {
        "result_table": (f"result.{'csv' if is_csv else 'tsv'}", result),
        "qc_report": (
            "report.html",
            rendering.report("study.html", rows=rows[:ROWS_SHOWN], **vars(study)),
        ),
        "methods": ("methods.txt", f"{said.methods}\n".encode()),
    }
    if said.enrichment is not None:
        sets = (
            (e.gene_set, e.direction, e.size, len(e.genes), e.pvalue, e.padj, ",".join(e.genes))
            for e in said.enrichment
        )
        headings = ("gene_set", "direction", "size", "overlap", "pvalue", "padj", "genes")
        outputs["enrichment_table"] = ("enrichment.tsv", rendering.table(headings, sets))
    outputs["crate"] = ("crate.zip", crate_of(_crated(study, outputs)))
    files = {name: StoredFile.of(*each) for name, each in outputs.items()}
    return Delivery(files=files, result_digest=hashlib.sha256(result).hexdigest())


def _without_addresses(decision: ReviewDecision | None) -> ReviewDecision | None:
    """A reviewer may sign in by email address, which the scan blocks and no input can correct."""
    if decision is None:
        return None
    said = {"reviewer_name": decision.reviewer_name, "comment": decision.comment}
    return decision.model_copy(update={k: _DOMAIN.sub("", text) for k, text in said.items()})


def _crated(study: FinishedStudy, outputs: Mapping[str, tuple[str, bytes]]) -> CrateContents:
    contract, inputs = study.contract, {}
    for number, (taken, content) in enumerate(study.files, 1):
        is_kept = not contract.patient_data and taken.slot not in _ONLY_DESCRIBED
        inputs[f"inputs/{number}/{_ending_of(taken.source)}"] = (
            taken,
            content if is_kept else None,
        )
    parameters = contract.constraints.model_dump(mode="json")
    parameters |= {"design_formula": study.plan.formula, "contrast": study.plan.contrast}
    return CrateContents(
        title=contract.task.replace("_", " "),
        licence=study.dataset.dataset.licence,
        workflow=("contract.yaml", _rerunnable(contract, inputs)),
        inputs=inputs,
        outputs={name: (f"outputs/{path}", content) for name, (path, content) in outputs.items()},
        parameters={name: str(value) for name, value in parameters.items() if value},
        versions=study.fit.versions,
        gates=study.gates,
    )


def _ending_of(source: str) -> str:
    """A file's folder may be what names its sample."""
    parts = [each for each in PurePosixPath(source).parts[-2:] if each not in ("/", "..")]
    return "/".join(re.sub(r"[^\w .,+()=&'-]", "_", each) for each in parts) or "file"


def _rerunnable(contract: Contract, inputs: Mapping[str, tuple[Taken, bytes | None]]) -> bytes:
    written = contract.model_dump(mode="json", exclude_defaults=True, exclude={"inputs", "outputs"})
    named: dict[str, list[dict[str, str]]] = {}
    for path, (taken, content) in inputs.items():
        if taken.slot != "checksums" and (content is not None or contract.patient_data):
            named.setdefault(taken.slot, []).append({"path": path, "sha256": taken.sha256})
    named.pop("cited", None)
    written["inputs"] = {slot: each if each[1:] else each[0] for slot, each in named.items()}
    # They have no bearing on the table, and the crate lacks their sources. The report has them.
    written.pop("claims", None)
    return yaml.safe_dump(written, sort_keys=False, allow_unicode=True).encode()

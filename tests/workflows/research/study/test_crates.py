from argparse import Namespace
from datetime import UTC, datetime

import pytest

from tests.workflows.research.studies import Gated, as_table, invented
from vouchline_contracts.artifacts import ReviewDecision
from vouchline_contracts.views.research import Finding
from vouchline_shared.inputs.project_files import read_project
from vouchline_workflows.research.commands import reproduce
from vouchline_workflows.research.models.artifacts import GateVerdict
from vouchline_workflows.research.roles.method_reviewer.domain.exports import export_verdict
from vouchline_workflows.research.roles.provenance.studies import FinishedStudy, delivery_of
from vouchline_workflows.research.study.artifacts import Fit, Interpretation
from vouchline_workflows.research.study.contract import Contract


def delivered(study, gates=()):
    gated, contents = Gated(study), study.contents()
    said = Interpretation(
        figures=(), library_sizes={}, enrichment=None, methods="", claims=(), limits=()
    )
    files = [(each, contents[each.source]) for each in gated.taken]
    fit = Fit(genes=("g",), columns={"mean": (1,)}, versions={})
    contract = Contract.model_validate(study.contract)
    return delivery_of(
        FinishedStudy(contract, files, gated.record, gated.prepared, gated.plan, fit, said, gates)
    )


def test_a_reviewers_email_address_does_not_block_the_export():
    decision = ReviewDecision.model_construct(
        reviewer="u1",
        reviewer_name="ada@example.org",
        comment="As agreed with bo@example.org.",
        decided_at=datetime.now(UTC),
    )
    made = delivered(invented(genes=30), [(GateVerdict(gate="data", findings=()), decision)])

    assert export_verdict(made).status == "passed"
    assert b"Accepted by ada," in made.files["qc_report"].content


def test_a_crate_keeps_the_file_names_that_name_samples(tmp_path):
    study = invented(genes=30)
    study.samples = study.sheet["sample"] = [f"Kühl+ (day {n})" for n in range(8)]
    for name, column in zip(study.samples, study.counts.T, strict=True):
        study.files[f"{name}.txt"] = as_table(zip(study.genes, column, strict=True))
    study.contract["inputs"]["expression_matrix"] = [*study.files]
    study.contract["outputs"]["result_table"] = "de.csv.gz"
    made = delivered(study).files
    (tmp_path / "crate.zip").write_bytes(made["crate"].content)

    reproduce._unpack(tmp_path / "crate.zip", tmp_path)

    inputs = read_project(tmp_path / "contract.yaml")["inputs"]["expression_matrix"]
    paths = [tmp_path / each["path"] for each in inputs]
    assert [each.stem for each in paths if each.is_file()] == study.samples
    assert made["result_table"].content == b"gene_id,mean\ng,1\n"


def test_an_approval_is_repeated_where_the_gate_asks_less_and_not_where_it_asks_more():
    approved = {
        "@type": "AssessAction",
        "identifier": "0",
        "description": "needs_review: a: No checksum.\nneeds_review: a: Pair them?",
    }

    def is_repeated(*messages):
        findings = [Finding(check="a", status="needs_review", message=each) for each in messages]
        gates = {"data": Namespace(status="needs_review", findings=findings)}
        run = Namespace(status="paused_for_human_review", gates=gates)
        return bool(reproduce._decided_before(run, [approved]))

    assert is_repeated("Pair them?")
    assert not is_repeated("Pair them?", "Another.") and not is_repeated("Pair")


@pytest.mark.parametrize("outputs", [{"result_table": "de.XLSX"}, {"qc_report": "qc.pdf"}])
def test_an_output_is_not_written_under_another_formats_name(outputs):
    with pytest.raises(ValueError, match="names a format that isn't written"):
        Contract.model_validate(invented(genes=30).contract | {"outputs": outputs})

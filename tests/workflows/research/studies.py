"""A study's files in memory, to be spoiled, saved, or taken through the gates with no stack."""

import copy
import csv
import gzip
import io
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np
import yaml

from tests.support.data import DATA, REPOSITORY
from vouchline_contracts.views.research import Manifest
from vouchline_workflows.research.models.artifacts import StoredFile, Wanted
from vouchline_workflows.research.roles.connector.domain import manifest_line
from vouchline_workflows.research.roles.librarian.domain.geo import record_of
from vouchline_workflows.research.roles.method_reviewer.domain.data import data_verdict
from vouchline_workflows.research.roles.method_reviewer.domain.method import method_verdict
from vouchline_workflows.research.roles.pipeline.domain.designs import plan_of
from vouchline_workflows.research.roles.pipeline.domain.preparing import prepare
from vouchline_workflows.research.study.artifacts import DataSpec, MethodSpec
from vouchline_workflows.research.study.contract import Contract
from vouchline_workflows.research.study.frames import columns_of

PUBLIC = ("pasilla", "GSE96870")


def as_table(rows, separator="\t"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


@dataclass
class Folder:
    genes: list
    samples: list
    counts: np.ndarray
    # Its first column has the ids, in the order of the samples.
    sheet: dict
    contract: dict
    # These take the place of what is made from the above.
    files: dict = field(default_factory=dict)

    @property
    def constraints(self):
        return self.contract["constraints"]

    @property
    def tested(self):
        return self.constraints["design_formula"].split()[-1]

    def copy(self):
        return copy.deepcopy(self)

    def keep(self, places):
        self.samples, self.counts = [self.samples[n] for n in places], self.counts[:, places]
        self.sheet = {name: [cells[n] for n in places] for name, cells in self.sheet.items()}

    def matrix_rows(self):
        rows = zip(self.genes, self.counts.tolist(), strict=True)
        return [["gene_id", *self.samples], *([gene, *row] for gene, row in rows)]

    def sheet_rows(self):
        return [[*self.sheet], *map(list, zip(*self.sheet.values(), strict=True))]

    def contents(self):
        own = {
            "counts.tsv": as_table(self.matrix_rows()),
            "samples.tsv": as_table(self.sheet_rows()),
        }
        return own | self.files

    def save(self, folder):
        for name, content in self.contents().items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        (folder / "study.yaml").write_text(yaml.safe_dump(self.contract))
        return folder / "study.yaml"


def _contract(**constraints):
    inputs = {"expression_matrix": "counts.tsv", "sample_sheet": "samples.tsv"}
    outputs = {"result_table": "results/de.tsv", "qc_report": "results/qc.html"}
    return {
        "task": "differential_expression",
        "inputs": inputs,
        "constraints": constraints,
        "outputs": outputs,
    }


def invented(genes=1200, each_group=4):
    """The first ten genes are higher in treated, and the next ten lower."""
    chance, size = np.random.default_rng(1), 2 * each_group
    means = np.outer(chance.lognormal(5, 1.2, genes), chance.uniform(0.7, 1.4, size))
    means[:20] += 200
    means[:10, each_group:] *= 8
    means[10:20, each_group:] /= 8
    groups = ["control"] * each_group + ["treated"] * each_group
    samples = [f"{group}{n % each_group + 1}" for n, group in enumerate(groups)]
    return Folder(
        genes=[f"ENSG{n:011}" for n in range(genes)],
        samples=samples,
        counts=chance.negative_binomial(30, 30 / (30 + means)),
        sheet={"sample": [*samples], "batch": ["a", "b"] * each_group, "group": groups},
        contract=_contract(organism="human", design_formula="~ batch + group"),
    )


def example(name):
    return REPOSITORY / "docs" / "examples" / f"{name}.yaml"


def public(name):
    """With the sheet's ids and order made the matrix's."""
    written, folder = yaml.safe_load(example(name).read_text()), DATA / "rnaseq" / name
    with gzip.open(folder / written["inputs"]["expression_matrix"], "rt") as file:
        (_, *samples), *rows = csv.reader(file, delimiter="\t" if name == "pasilla" else ",")
    headings, *lines = csv.reader(
        (folder / written["inputs"]["sample_sheet"]).read_text().splitlines()
    )
    by_id = {line[0].removesuffix("fb"): line[1:] for line in lines}
    columns = zip(*([each, *by_id[each]] for each in samples), strict=True)
    return Folder(
        genes=[row[0] for row in rows],
        samples=samples,
        counts=np.array([row[1:] for row in rows], int),
        sheet=dict(zip(headings, map(list, columns), strict=True)),
        contract=_contract(**written["constraints"]),
    )


class Gated:
    """The roles' work up to the method gate, as if a person approved each doubt."""

    def __init__(self, folder, changed=None):
        contract, contents = Contract.model_validate(folder.contract), folder.contents()
        stored = {
            "0" * 63 + f"{n:x}": StoredFile.of(*each) for n, each in enumerate(contents.items())
        }
        digests, now = {each.name: digest for digest, each in stored.items()}, datetime.now(UTC)
        named = [
            (slot, one)
            for slot, each in contract.inputs
            if each
            for one in (each if isinstance(each, tuple) else [each])
        ]
        self.taken = lines = [
            manifest_line(Wanted(slot=slot, source=one), digests[one.path], stored, None, [], now)
            for slot, one in named
        ]
        geo = contract.inputs.geo_record
        self.prepared = prepare(
            [(each, contents[each.source]) for each in lines], contract.constraints
        )
        self.record = record_of(contract.dataset, geo and (geo.path, contents[geo.path]))
        spec = DataSpec(
            rules=contract.constraints, dataset=contract.dataset, patient_data=contract.patient_data
        )
        self.verdicts = [data_verdict(spec, Manifest(files=lines), self.record, self.prepared)]
        if self.verdicts[0].status != "blocked":
            method = MethodSpec(
                task=contract.task, method=contract.constraints, changed=changed or {}
            )
            self.plan = plan_of(method, self.prepared.samples, columns_of(self.prepared))
            self.verdicts.append(method_verdict(method, self.prepared, self.plan))

    @property
    def doubts(self):
        return [
            (v.gate, each) for v in self.verdicts for each in v.findings if each.status != "passed"
        ]

    @property
    def said(self):
        return " ".join(each.message for _, each in self.doubts)

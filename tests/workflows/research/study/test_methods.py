"""What is tested, how libraries are scaled, and what is then said and shown."""

import numpy as np
import pytest

from tests.workflows.research.spoilings import SPOILINGS
from tests.workflows.research.studies import Gated, invented
from vouchline_contracts.views.research import Manifest
from vouchline_workflows.research.roles.method_reviewer.domain import previews
from vouchline_workflows.research.roles.method_reviewer.domain.conclusion import conclusion_verdict
from vouchline_workflows.research.roles.omics.domain.interpreting import interpret
from vouchline_workflows.research.roles.pipeline.fitting import fit
from vouchline_workflows.research.study.artifacts import Fit

COLUMNS = {
    "batch": [*"01"] * 4,
    "SeqRun": [*"xy"] * 4,
    "type": ["single-read", "paired-end"] * 4,
    "sex": [*"FM"] * 4,
    "donor_id": [*"pqrs"] * 2,
    "RIN": ["7.1", "8.2", "9", "7.7", "8.8", "7.3", "9.1", "8"],
    "dose": ["0.1", "8.2", "3", "5.5", "4.8", "0.3", "9.1", "2"],
    "genotype": ["wt", "ko"] * 4,
    "cohort": ["control", "case"] * 4,
    "dnase_treatment": ["no", "no", "yes", "yes"] * 2,
    "smoker": ["no", "yes"] * 4,
}


def planned(formula, **constraints):
    study = invented(genes=60)
    study.sheet |= COLUMNS
    study.constraints.update(design_formula=formula, **constraints)
    return Gated(study).plan


@pytest.mark.parametrize("other", ["batch", "SeqRun", "type", "sex", "donor_id", "RIN"])
@pytest.mark.parametrize("formula", ["~ group + {}", "~ {} + group"])
def test_a_nuisance_is_never_tested_wherever_it_stands(formula, other):
    plan = planned(formula.format(other))
    assert (plan.comparison, plan.is_contrast_guessed) == ("group: treated against control", False)


@pytest.mark.parametrize(
    ("formula", "choices"),
    [
        ("~ genotype + group", "[genotype, ko, wt] or [group, treated, control]"),
        ("~ group + smoker + batch", "[group, treated, control] or [smoker, yes, no]"),
        ("~ group + cohort", "[group, treated, control] or [cohort, case, control]"),
        ("~ group + dose", "[dose] for its slope"),
        ("~ donor_id + batch", "[batch, 1, 0]"),
    ],
)
def test_where_the_column_is_not_plain_the_choices_are_named(formula, choices):
    (problem,) = planned(formula).problems
    assert problem.status == "blocked" and choices in problem.message


def test_a_named_column_is_tested_and_a_lone_nuisance_is_asked_about():
    assert planned("~ dose + group", contrast=["dose"]).comparison == "the slope on dose"
    assert planned("~ batch + group", contrast=["batch", "1", "0"]).contrast == ("batch", "1", "0")
    assert planned("~ batch").is_contrast_guessed


def test_beside_an_unfamiliar_column_only_a_plain_heading_is_tested_unasked():
    assert planned("~ smoker + dnase_treatment").is_contrast_guessed
    assert not planned("~ smoker + group").is_contrast_guessed


def test_a_null_result_names_its_contrast_and_passes():
    gated = Gated(invented(genes=60))
    columns = dict.fromkeys(("baseMean", "log2FoldChange", "pvalue", "padj"), [0.5] * 60)
    null = Fit(genes=gated.prepared.genes, columns=columns, versions={"pydeseq2": "0"})
    said = interpret(gated.prepared, gated.plan, null, (), None)
    given = (gated.prepared, gated.plan, null, said, Manifest(files=()), {})

    assert said.claims[0].text.endswith("in treated than in control.")
    assert conclusion_verdict(*given, needs_adjusted_p=True).status == "passed"


def test_three_complete_genes_do_not_scale_the_rest_and_the_methods_say_so():
    study = invented(genes=200)
    SPOILINGS["few_complete_genes"].apply(study)
    gated = Gated(study)

    fitted = fit(gated.prepared, gated.plan, print)
    methods = interpret(gated.prepared, gated.plan, fitted, (), None).methods

    assert [each.check for _, each in gated.doubts] == ["size_factors"]
    assert not (np.array(fitted.numbers("padj"), float)[20:] < 0.05).any()
    changes = np.array(fitted.numbers("log2FoldChange"))
    assert abs(np.median(changes[20:])) < 0.2 and (changes[:10] > 2).all()
    assert "(poscounts), since 3 genes had no zero" in methods
    assert "medians of ratios" not in methods and "trimmed mean" not in methods


def test_the_methods_count_the_outliers_that_were_replaced():
    study = invented(genes=60, each_group=7)
    study.constraints["design_formula"], study.counts[30, 0] = "~ group", 10**6
    gated = Gated(study)

    fitted = fit(gated.prepared, gated.plan, print)
    methods = interpret(gated.prepared, gated.plan, fitted, (), None).methods

    assert "In 1 gene, outlying counts were replaced" in methods
    assert "medians of ratios, over the 60 genes" in methods
    assert ("parametric trend" in methods) != any("mean-based" in e for e in fitted.warnings)


@pytest.mark.parametrize("name", ["gene_FPKM.tsv", "tpm-matrix.csv"])
def test_a_name_that_says_fpkm_is_asked_about(name):
    study = invented(genes=60)
    study.files[name] = study.contents()["counts.tsv"]
    study.contract["inputs"]["expression_matrix"] = name
    assert "Are these values raw counts?" in Gated(study).said


@pytest.mark.parametrize("genes", [20, 60, 300])
@pytest.mark.parametrize("least", [0, 50], ids=["any genes", "high genes"])
def test_a_small_matrix_of_rounded_fpkm_is_asked_about_and_one_of_counts_is_not(genes, least):
    study, chance = invented(genes=genes), np.random.default_rng(8)
    lengths = chance.lognormal(0.7, 0.7, (15_000, 1))
    means = chance.lognormal(0, 1.8, (15_000, 1)) * lengths * chance.uniform(70, 140, 8)
    counts = chance.negative_binomial(60, 60 / (60 + means))
    fpkm = (counts / counts.sum(axis=0) * 1e6 / lengths).round()
    rows = np.flatnonzero(fpkm.mean(axis=1) >= least)[:genes]

    study.counts = counts[rows]
    assert Gated(study).verdicts[0].status == "passed"
    study.counts = fpkm[rows]
    assert Gated(study).verdicts[0].status != "passed" and "FPKM" in Gated(study).said


def test_rounded_fpkm_is_blocked_though_subjects_differ_much_and_counts_are_not():
    study, chance = invented(genes=5000), np.random.default_rng(8)
    lengths = chance.lognormal(0.7, 0.7, (5000, 1))
    means = chance.lognormal(0, 1.8, (5000, 1)) * lengths * chance.uniform(150, 300, 8)
    study.counts = chance.negative_binomial(4, 4 / (4 + means))
    assert Gated(study).doubts == []
    study.counts = (study.counts / study.counts.sum(axis=0) * 1e6 / lengths).round()
    assert (Gated(study).verdicts[0].status, "FPKM" in Gated(study).said) == ("blocked", True)


@pytest.mark.parametrize("name", [n for n, each in SPOILINGS.items() if each.gate == "data"])
def test_a_gate_that_stops_draws_whatever_can_be_drawn(name):
    study = invented(genes=1000)
    SPOILINGS[name].apply(study)
    gated = Gated(study)

    shown = previews.of_samples(gated.verdicts[0], gated.prepared, None)

    if name in ("cut_off_matrix", "sample_missing_from_sheet"):
        assert shown is None
    else:
        assert (len(shown.figures), shown.caption) == (3, "Coloured by group.")


def test_no_identifier_is_drawn_or_listed():
    study = invented(genes=60)
    gated = Gated(study)
    fitted = Fit(genes=("g",), columns={"who": ("ada@example.org",)}, versions={"pydeseq2": "0"})
    said = interpret(gated.prepared, gated.plan, fitted, (), None)
    shown = previews.of_results(gated.prepared, gated.plan, fitted, said)
    assert not (shown.table or shown.figures) and "an email address" in shown.caption

    study.samples = [str(7700100 + n) for n in range(8)]
    study.sheet = {"MRN": study.samples, "group": study.sheet["group"]}
    gated = Gated(study)
    assert previews.of_samples(gated.verdicts[0], gated.prepared, None).figures == ()

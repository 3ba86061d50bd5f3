"""Claims as people word them, and studies whose names are also words."""

from functools import cache

import pytest

from tests.workflows.research.studies import Gated, invented
from vouchline_contracts.views.research import Manifest
from vouchline_workflows.research.roles.method_reviewer.domain.conclusion import conclusion_verdict
from vouchline_workflows.research.roles.omics.domain.interpreting import interpret
from vouchline_workflows.research.study import figures
from vouchline_workflows.research.study.artifacts import Fit
from vouchline_workflows.research.study.contract import Contract

FIRST = ("TP53", "Actb", "WAS", "MYC", "ENSG00000000005.12")


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr(figures, "of_samples", lambda *_: ())
    monkeypatch.setattr(figures, "of_genes", lambda *_: ())


@cache
def studied(levels, first):
    study = invented(genes=60)
    study.genes = [*first, *(f"G{n}" for n in range(len(first), 60))]
    study.sheet["batch"] = ["first", "second"] * 4
    if levels:
        study.sheet["group"] = [levels[n * len(levels) // 8] for n in range(8)]
        study.sheet["diet"] = ["chow"] * 4 + ["fat"] * 4
        study.constraints["contrast"] = ["group", levels[1], levels[0]]
    else:
        study.sheet["dose"] = [str(100 * n) for n in range(8)]
        study.constraints["design_formula"] = "~ dose"
    return study, Gated(study)


def judged(*claims, levels=("control", "treated"), first=FIRST, size=2.0, sets=("SET_UP",)):
    """Ten genes differ. The second is lower, and the others are higher."""
    study, gated = studied(levels, first)
    padj, changes = [3e-8] * 10 + [0.6] * 50, [size, -size, *[size] * 8, *[0.1] * 50]
    columns = {"baseMean": [9] * 60, "log2FoldChange": changes, "pvalue": padj, "padj": padj}
    fit = Fit(genes=study.genes, columns=columns, versions={"pydeseq2": "0"})
    gmt = "".join("\t".join((name, "x", *study.genes[3:9])) + "\n" for name in sets).encode()
    written = Contract.model_validate(study.contract | {"claims": claims}).claims
    said = interpret(gated.prepared, gated.plan, fit, written, gmt)
    given = (gated.prepared, gated.plan, fit, said, Manifest(files=()), {})
    return conclusion_verdict(*given, needs_adjusted_p=True).status


@pytest.mark.parametrize(
    "levels",
    [
        ("no", "yes"),
        ("none", "LPS"),
        ("DMSO", "inhibitor"),
        ("uninduced", "induced"),
        ("baseline", "follow-up"),
        ("unaffected", "affected"),
        ("not treated", "treated"),
        ("upper", "lower"),
        ("CD4+", "CD4-"),
        ("0", "1"),
        ("scrambled", "TP53", "MYC", "WAS"),
        ("drug", "drug + LPS", "LPS", "mock"),
    ],
    ids=" ".join,
)
def test_no_name_of_a_level_changes_a_verdict(levels):
    assert judged(f"Actb is lower in {levels[1]}.", levels=levels) == "passed"
    assert judged(f"Actb is higher in {levels[0]} cells.", levels=levels) == "passed"
    assert judged(f"Actb is lower in {levels[0]}.", levels=levels) == "blocked"


def test_our_claims_pass_whatever_genes_and_sets_are_called():
    assert judged(first=("not", "up", "2", "l(2)gl", "in")) == "passed"
    assert judged(sets=("TP53", "1", "treated", "Up and down, but not TP53")) == "passed"


def test_a_small_slope_is_not_told_as_zero():
    assert judged("TP53 rises with increasing dose.", levels=(), size=0.003) == "passed"
    assert judged("TP53 is higher at lower doses.", levels=(), size=0.003) == "blocked"


def test_a_gene_that_was_knocked_out_is_still_a_gene():
    levels = ("WT", "Actb KO")
    assert judged("Actb is lower in Actb KO.", levels=levels) == "passed"
    assert judged("TP53 is higher in Actb-deficient cells.", levels=levels) == "passed"
    assert judged("Actb and TP53 are higher in Actb KO.", levels=levels) == "blocked"


@pytest.mark.parametrize(
    "text",
    [
        "TP53 is up and G30 is unchanged.",
        "TP53, WAS and MYC are up, and Actb is down.",
        "Treatment increased TP53 and WAS, and decreased Actb.",
        "Treatment increased TP53 but not G30.",
        "TP53, a tumour suppressor, is higher, consistent with reduced growth.",
        "TP53 is up in treated and down in control.",
        "TP53 is up in treated and, in control cells, Actb is up.",
        "Nine genes are higher.",
        "Neither G30 nor G31 changed.",
        "G30 is higher, but not significantly.",
        "G30 isn't significantly higher (padj = 0.6).",
        "TP53 (log2FC 2.0) and Actb (log2FC -2.0) differ.",
        "TP53 is up fourfold (p = 3 × 10^-8).",
        "Actb is lower, with a fold change of 0.25.",
        "At FDR 5%, TP53 is more than 2-fold higher in treated vs. control.",
        "TP53 is higher in fat than in chow.",
        "ENSG00000000005 and Myc are higher.",
        "A total of 10 DEGs were found (9 up, 1 down).",
        "We found 9 up-regulated and 1 down-regulated genes.",
        "Treatment up-regulated 9 genes and down-regulated 1 gene.",
        "Of the 60 genes tested, 9 were higher.",
        "9 genes, including TP53, are higher.",
        "50 genes were not differentially expressed.",
        "No genes changed more than 8-fold.",
        "Exploratory: SET_UP is enriched, and Actb is lower.",
    ],
)
def test_a_true_claim_passes(text):
    assert judged(text) == "passed"


@pytest.mark.parametrize(
    "text",
    [
        "TP53 is down and G30 is unchanged.",
        "TP53 is down, not up.",
        "TP53 is lower in cells with no serum.",
        "TP53 is higher but not significantly.",
        "There is no doubt that G30 is higher.",
        "TP53 is significantly high in control.",
        "60 differentially expressed genes were detected.",
        "G30 is not only higher.",
        "Exploratory: G30 is significantly higher.",
        "TP53 is higher in control than it is in the treated cells.",
        "TP53 is higher. TP53 is lower.",
        "TP53 (log2FC 9) and WAS (log2FC 2) are up.",
        "TP53 and WAS are up 10-fold.",
        "TP53 is ten times higher.",
        "TP53 is higher, with a fold change of 10.",
        "TP53 is higher (p = 0.04).",
        "Actb and Myc are lower.",
        "A total of 500 genes are higher.",
        "500 genes are higher, including TP53.",
        "10 genes differ (1 up, 9 down).",
        "Treatment down-regulated 10 genes.",
        "10 genes changed more than 8-fold.",
        "Exploratory: SET_UP is enriched, and Actb is higher.",
        {"text": "TP53 and Actb are higher.", "genes": ["TP53"]},
        {"text": "p53 is lower.", "genes": ["TP53"]},
    ],
    ids=str,
)
def test_a_false_claim_blocks(text):
    assert judged(text) == "blocked"


@pytest.mark.parametrize(
    "text",
    [
        "TP53 is higher in wild type than in knockout.",
        "TP53 is higher in males.",
        "TP53 is higher in the second batch.",
        "TP53 is higher than WAS.",
        "TP53 is the most strongly up-regulated gene.",
        "TP53 is higher before treatment.",
        "TP53 and Gfap are higher.",
        "TP53 rose by 40%.",
    ],
)
def test_what_the_rules_cannot_check_goes_to_a_person(text):
    assert judged(text) == "needs_review"

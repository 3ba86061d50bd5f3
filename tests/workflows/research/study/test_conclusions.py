import gzip

import pytest

from tests.workflows.research.spoilings import BEFORE_THE_FIT, SPOILINGS
from tests.workflows.research.studies import Gated, invented
from vouchline_contracts.views.research import Manifest
from vouchline_contracts.views.study import StatedClaim
from vouchline_shared.errors import InputError
from vouchline_workflows.research.models.artifacts import Delivery, StoredFile
from vouchline_workflows.research.roles.method_reviewer.domain.conclusion import conclusion_verdict
from vouchline_workflows.research.roles.method_reviewer.domain.exports import export_verdict
from vouchline_workflows.research.roles.omics.domain.enrichment import enriched, read_gmt
from vouchline_workflows.research.roles.omics.domain.interpreting import interpret
from vouchline_workflows.research.study.artifacts import Fit
from vouchline_workflows.research.study.contract import Contract

NAMES = ["TP53", "Actb", "WAS", *(f"G{n}" for n in range(3, 60))]
# The first ten are four times as high in treated, and Actb a quarter.
CHANGES = [2.0, -2.0, *[2.0] * 8, *[0.1] * 50]
PADJ = [1e-8] * 10 + [0.6] * 50
FIT = Fit(
    genes=NAMES,
    columns={"baseMean": [9] * 60, "log2FoldChange": CHANGES, "pvalue": PADJ, "padj": PADJ},
    versions={"pydeseq2": "0"},
)
SETS = b"DRIVES_UP\tx\tTP53\tG3\tG4\tG5\tG6\tG7\nquiet\tx\tG20\tG21\tG22\tG23\tG24\n"
PAPER = {"paper.txt": "In our cells, TP53 was up-\nregulated after treatment. Actb was not lower."}


@pytest.fixture(scope="module")
def judge():
    study = invented(genes=60)
    study.genes, study.constraints["exclude_samples"] = NAMES, {"control1": "Degraded."}
    gated = Gated(study)
    said = interpret(gated.prepared, gated.plan, FIT, (), SETS)

    def judge(*claims, **changes):
        written = Contract.model_validate(study.contract | {"claims": claims}).claims
        stated = (*said.claims, *(StatedClaim(by="user", **dict(each)) for each in written))
        changed = said.model_copy(update={"claims": stated} | changes)
        given = (gated.prepared, gated.plan, FIT, changed, Manifest(files=()), PAPER)
        verdict = conclusion_verdict(*given, needs_adjusted_p=True)
        return [each for each in verdict.findings if each.status != "passed"]

    judge.said = said
    return judge


def test_our_own_claims_pass_the_same_gate(judge):
    assert judge() == []
    assert "9 genes are higher and 1 gene is lower" in judge.said.claims[0].text
    assert judge.said.claims[-1].text.startswith("Exploratory: DRIVES_UP is enriched")
    assert judge.said.enrichment[0].pvalue == pytest.approx(84 / 50_063_860)


@pytest.mark.parametrize(
    "text",
    [
        "TP53 is up-regulated in treated samples.",
        "TP53 is lower in controls.",
        "Compared with control, Actb was down 4-fold (padj < 0.001).",
        "Actb is higher in control than in treated (log2FC = 2.0).",
        "TP53 and WAS increased, while Actb decreased.",
        "TP53 is up and Actb is down.",
        "G30 was not differentially expressed.",
        "G30 is unchanged.",
        "As an exploratory finding, G30 is higher.",
        "10 of the 60 genes are differentially expressed at FDR 5%.",
        "More than 5 genes are up-regulated.",
    ],
)
def test_a_true_claim_passes(judge, text):
    assert judge(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "TP53 is higher in control.",
        "TP53 and Actb are up-regulated.",
        "TP53 is not differentially expressed.",
        "TP53 is up 10-fold.",
        "TP53 is higher (log2 fold change 3.1).",
        "TP53 is higher (adjusted p < 1e-20).",
        "BRCA1 is higher.",
        "G30 is higher.",
        "12 genes are differentially expressed.",
        "No genes are down-regulated.",
        "Exploratory: quiet is enriched.",
    ],
)
def test_a_false_claim_blocks(judge, text):
    assert {(each.check, each.status) for each in judge(text)} == {("claims", "blocked")}


@pytest.mark.parametrize("name", [each for each in SPOILINGS if each not in BEFORE_THE_FIT])
def test_a_spoiled_claim_gets_the_right_finding(judge, name):
    study, spoiling = invented(genes=30), SPOILINGS[name]
    spoiling.apply(study, lower="Actb", same="G30")

    (found,) = judge(*study.contract["claims"])

    assert (found.check, found.status) == (spoiling.check, spoiling.status)
    assert spoiling.says in found.message


def test_enrichment_must_be_called_exploratory(judge):
    assert [each.check for each in judge("DRIVES_UP is enriched.")] == ["exploratory"]


@pytest.mark.parametrize(
    ("text", "quote", "says"),
    [
        ("TP53 is higher.", "TP53 was upregulated after treatment", None),
        ("TP53 is higher.", "TP53 was doubled", "isn't in paper.txt"),
        ("WAS is higher.", "after treatment", "names none"),
        ("Actb is lower.", "Actb was not lower", "doesn't say the same"),
    ],
)
def test_a_citation_needs_a_passage_that_supports_the_claim(judge, text, quote, says):
    found = judge(
        {"text": text, "citation": {"reference": "A", "source": "paper.txt", "quote": quote}}
    )
    assert [(each.status, says in each.message) for each in found] == [
        ("needs_review", True)
    ] * bool(says)


def test_dropped_samples_and_null_results_must_be_reported(judge):
    assert "control1 was dropped: Degraded." in judge.said.limits[0]
    assert [each.check for each in judge(limits=())] == ["reporting"] * 2


@pytest.mark.parametrize(
    ("content", "status"),
    [
        (b"gene\tpadj\nTP53\t1.2345678e-10\n", "passed"),
        (b"AKIA" + b"Q7" * 8 + b"\t1\n", "blocked"),
        (gzip.compress(b"sent to someone@example.org"), "blocked"),
        (b"MRN7700100\t5\n", "blocked"),
        (b"NHS\t12345\t23456\n", "passed"),
        (b"NHS 943 476 5919\n", "blocked"),
    ],
    ids=["a table", "a key", "an address", "a record number", "the gene NHS", "an NHS number"],
)
def test_an_export_is_scanned(content, status):
    delivery = Delivery(files={"one": StoredFile.of("one", content)}, result_digest="")
    assert export_verdict(delivery).status == status


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"", "no gene set"),
        (b"a,x,G3,G4\n", "with tabs"),
        (b"a\tG3\tG4\nb\tG5\tG6\n", "second column holds genes"),
        (b"a\tx\tG3\na\tx\tG4\n", "line 2 has a second set called a"),
    ],
)
def test_gene_sets_that_would_be_misread_get_a_clear_message(content, says):
    with pytest.raises(InputError, match=says):
        read_gmt(content, NAMES)


def test_an_empty_set_is_passed_over_and_genes_that_differ_in_case_stay_apart():
    sets = read_gmt("empty\tx\nmy\xa0set\t\tDl\tg1\tg2\tg3\tg4\t\n".encode())
    calls = {"Dl": "higher", "dl": "lower"} | dict.fromkeys(("G1", "G2", "G3", "G4"))
    best = enriched(sets, calls)[0]
    assert (best.gene_set, best.size, best.genes) == ("my set", 5, ("Dl",))

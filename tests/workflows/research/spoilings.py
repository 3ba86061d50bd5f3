"""Ways to spoil a study, each with the gate that should stop it and what that should say."""

from dataclasses import dataclass

import numpy as np

from tests.workflows.research.studies import as_table

SPOILINGS = {}


@dataclass(frozen=True)
class Spoiling:
    apply: object
    gate: str
    check: str
    status: str
    says: str


def spoiling(gate, check, status, says):
    def register(function):
        SPOILINGS[function.__name__] = Spoiling(function, gate, check, status, says)

    return register


def _with_term(study, name, cells):
    study.sheet[name] = [*cells]
    study.constraints["design_formula"] = f"~ {name} + {study.tested}"


def _last_group(study):
    groups = study.sheet[study.tested]
    level = study.constraints.get("contrast", [None, groups[-1]])[1]
    return [n for n, each in enumerate(groups) if each == level]


def _per_million(values):
    return values / values.sum(axis=0) * 1e6


def _lengths(study):
    return np.random.default_rng(2).uniform(0.5, 8, (len(study.genes), 1))


@spoiling("data", "checksums", "blocked", "doesn't match its checksum")
def wrong_checksum(study):
    study.contract["inputs"]["expression_matrix"] = {"path": "counts.tsv", "md5": "0" * 32}


@spoiling("data", "readable", "blocked", "where a count should be")
def cut_off_matrix(study):
    study.files["counts.tsv"] = as_table(study.matrix_rows()).rsplit(b"\t", 3)[0]


@spoiling("data", "sample_ids", "blocked", "lacks the matrix's")
def sample_missing_from_sheet(study):
    study.sheet = {name: cells[1:] for name, cells in study.sheet.items()}


@spoiling("data", "sample_ids", "needs_review", "Approving pairs them so")
def bam_paths_as_samples(study):
    study.samples = [f"./aligned/{each}.sorted.bam" for each in study.samples]


@spoiling("data", "sample_ids", "blocked", "more than once")
def sample_listed_twice(study):
    study.sheet = {name: [*cells, cells[0]] for name, cells in study.sheet.items()}


@spoiling("data", "counts", "blocked", "TPM or CPM")
def tpm(study):
    study.counts = _per_million(study.counts / _lengths(study)).round(2)


@spoiling("data", "counts", "blocked", "TPM or CPM")
def rounded_cpm(study):
    study.counts = _per_million(study.counts).round().astype(int)


@spoiling("data", "counts", "blocked", "FPKM")
def fpkm(study):
    study.counts = (_per_million(study.counts) / _lengths(study)).round(2)


@spoiling("data", "counts", "blocked", "FPKM")
def rounded_fpkm(study):
    # Of libraries as deep as real ones, where the invented are small.
    scale = min(study.counts.sum(axis=0).mean() / 2e7, 1)
    study.counts = (scale * _per_million(study.counts) / _lengths(study)).round().astype(int)


@spoiling("data", "sex", "needs_review", "but looks male")
def wrong_sex(study):
    if "sex" not in study.sheet:
        study.sheet["sex"] = ["Male" if n % 2 else "Female" for n in range(len(study.samples))]
        is_male = np.array(study.sheet["sex"]) == "Male"
        study.genes[40:42], study.counts[40:42] = ["XIST", "DDX3Y"], [~is_male * 900, is_male * 900]
    study.sheet["sex"][study.sheet["sex"].index("Male")] = "Female"


@spoiling("data", "counts", "blocked", "log values")
def log_values(study):
    study.counts = np.log2(study.counts + 1).round(3)


@spoiling("data", "gene_ids", "blocked", "Duplicate gene ids")
def duplicate_gene(study):
    study.genes[30] = study.genes[31]


@spoiling("data", "gene_ids", "blocked", "1-Mar, 2-Sep")
def genes_as_dates(study):
    study.genes[30:32] = ["1-Mar", "2-Sep"]


@spoiling("data", "organism", "blocked", "organism is zebrafish")
def wrong_organism(study):
    study.constraints["organism"] = "zebrafish"


@spoiling("data", "identifiers", "blocked", "column MRN")
def record_numbers(study):
    study.sheet["MRN"] = [str(7700100 + n) for n in range(len(study.samples))]


@spoiling("data", "identifiers", "blocked", "an email address")
def email_in_a_note(study):
    study.sheet["note"] = ["ask someone@example.org", *[""] * len(study.samples[1:])]


@spoiling("method", "rank", "blocked", "is aliased with site")
def aliased_columns(study):
    _with_term(
        study,
        "site",
        ["north" if n in _last_group(study) else "south" for n in range(len(study.samples))],
    )


@spoiling("method", "confounding", "needs_review", "partly confounded with site")
def partly_confounded(study):
    nearly_all = [*_last_group(study), next(n for n in range(9) if n not in _last_group(study))]
    _with_term(
        study, "site", ["north" if n in nearly_all else "south" for n in range(len(study.samples))]
    )


@spoiling("method", "confounding", "needs_review", "isn't in the design")
def batch_left_out(study):
    study.sheet["run"] = [
        "first" if n in _last_group(study) else "second" for n in range(len(study.samples))
    ]


@spoiling("method", "replicates", "blocked", "no replicate")
def no_replicates(study):
    study.keep([n for n in range(len(study.samples)) if n not in _last_group(study)[1:]])


@spoiling("method", "column_types", "needs_review", "seems to be a factor")
def numeric_batch(study):
    _with_term(study, "batch", [str(n % 3 + 1) for n in range(len(study.samples))])


@spoiling("method", "level_names", "blocked", "differ only in spelling")
def level_in_capitals(study):
    cells = study.sheet[study.tested]
    cells[_last_group(study)[0]] = cells[_last_group(study)[0]].upper()


@spoiling("method", "pairing", "needs_review", "paired by donor")
def pairing_ignored(study):
    groups = study.sheet[study.tested]
    study.sheet["donor"] = [f"d{groups[:n].count(each)}" for n, each in enumerate(groups)]


@spoiling("method", "duplicated_samples", "blocked", "identical counts")
def copied_sample(study):
    study.counts[:, 1] = study.counts[:, 0]


@spoiling("method", "duplicated_samples", "blocked", "less than chance allows")
def scaled_copy_of_a_sample(study):
    study.counts[:, 1] = (study.counts[:, 0] * 0.7).round()


@spoiling("method", "sample_labels", "needs_review", "but looks like")
def swapped_labels(study):
    cells, last = study.sheet[study.tested], _last_group(study)[0]
    first = cells.index(study.constraints.get("contrast", cells[:1])[-1])
    cells[first], cells[last] = cells[last], cells[first]


@spoiling("method", "outliers", "needs_review", "is an outlier")
def degraded_sample(study):
    loss = np.random.default_rng(4).lognormal(0, 1.2, len(study.genes))
    study.counts[:, 1] = (study.counts[:, 1] * loss / 2).round()


@spoiling("method", "size_factors", "needs_review", "have no zero")
def few_complete_genes(study):
    rows = np.arange(3, len(study.genes))
    study.counts[rows, rows % len(study.samples)] = 0


@spoiling("method", "contrast", "blocked", "doesn't say which")
def two_columns_to_test(study):
    _with_term(study, "genotype", ["ko" if n % 2 else "wt" for n in range(len(study.samples))])
    study.constraints.pop("contrast", None)


@spoiling("method", "shared_samples", "blocked", "discovery and validation sets share")
def sample_also_in_validation(study):
    study.files["validation.tsv"] = as_table([["sample", "x"], ["other", 1], [study.samples[0], 2]])
    study.contract["inputs"]["validation_sheet"] = "validation.tsv"


@spoiling("method", "parameters", "needs_review", "alpha is 0.2")
def threshold_without_a_reason(study):
    study.constraints["alpha"] = 0.2


@spoiling("method", "formula", "blocked", "has no column")
def code_in_the_formula(study):
    study.constraints["design_formula"] = f"~ I(print(1)) + {study.tested}"


def claiming(check, status, says, name, text):
    """{lower} is a gene that is lower in the level, and {same} one that doesn't differ."""

    def apply(study, **genes):
        study.contract["claims"] = [text.format(**genes)]

    SPOILINGS[name] = Spoiling(apply, "conclusion", check, status, says)


claiming("claims", "blocked", "wrong direction", "reversed_claim", "{lower} is up-regulated.")
claiming("claims", "blocked", "isn't significant", "null_as_finding", "{same} differs clearly.")
claiming("claims", "blocked", "no result row", "claim_without_rows", "Immunity is transformed.")
claiming("causal_wording", "needs_review", "causes", "causal_claim", "It causes lower {lower}.")
claiming("citations", "needs_review", "no passage", "bare_citation", "{lower} is lower [12].")
BEFORE_THE_FIT = [name for name, each in SPOILINGS.items() if each.gate != "conclusion"]

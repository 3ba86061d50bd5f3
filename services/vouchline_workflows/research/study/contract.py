"""A delivery contract, as a life scientist writes it."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from vouchline_contracts.views.research import Named
from vouchline_contracts.views.study import Claim, Dataset
from vouchline_contracts.written import Text, Word, Written, listed

DIFFERENTIAL_EXPRESSION = "differential_expression"
_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".docx", ".doc", ".pdf", ".parquet", ".rds", ".png")


def or_empty(value: object) -> object:
    return {} if value in (None, "") else value


def one_or_more(value: object) -> object:
    return [value] if isinstance(value, dict) else listed(value)


def _can_be_written(path: str) -> str:
    if path.lower().endswith(_NOT_WRITTEN):
        raise ValueError(
            f"{path} names a format that isn't written. Tables are .csv or .tsv, and reports .html"
        )
    return path


Output = Annotated[Text, AfterValidator(_can_be_written)]


class Inputs(Written):
    # One table, or a file for each sample.
    expression_matrix: Annotated[
        tuple[Named, ...], BeforeValidator(one_or_more), Field(min_length=1)
    ]
    sample_sheet: Named
    transcript_map: Named | None = None
    checksums: Annotated[tuple[Named, ...], BeforeValidator(one_or_more)] = ()
    geo_record: Named | None = None
    validation_sheet: Named | None = None
    gene_sets: Named | None = None


class ReadingRules(Written):
    organism: Word | None = None
    counts: Literal["raw", "estimated"] = "raw"
    # False for 3' tags, whose counts don't grow with a transcript's length.
    length_correction: bool = True
    strand: Literal["unstranded", "forward", "reverse"] | None = None
    duplicate_genes: Literal["sum", "drop"] | None = None
    sample_column: Word | None = None
    # The matrix's names to the sheet's.
    sample_map: dict[Text, Text] = {}
    # With the reason for each.
    exclude_samples: dict[Text, Text] = {}


class Method(Written):
    design_formula: Text | None = None
    # The column alone is for a slope, or where the reference is obvious.
    contrast: tuple[Text, Text, Text] | tuple[Text] | None = None
    column_types: dict[Text, Literal["factor", "continuous"]] = {}
    alpha: float = Field(default=0.05, gt=0, lt=1)
    min_count: int = Field(default=10, ge=1, le=10**9)
    # For a task of the user's own.
    parameters: dict[Word, Text] = {}
    # By parameter: why it isn't the default, or has changed.
    reasons: dict[Word, Text] = {}


class Constraints(ReadingRules, Method):
    pass


def as_claim(value: object) -> object:
    return {"text": value} if isinstance(value, str) else value


Claims = Annotated[
    tuple[Annotated[Claim, BeforeValidator(as_claim)], ...],
    BeforeValidator(one_or_more),
    Field(max_length=500),
]


class Outputs(Written):
    result_table: Output = "results/result.tsv"
    qc_report: Output = "results/report.html"
    # By default these go beside the table.
    enrichment_table: Output | None = None
    methods: Output | None = None
    crate: Output | None = None


class Contract(Written):
    task: Word
    inputs: Inputs
    dataset: Annotated[Dataset, BeforeValidator(or_empty)] = Dataset()
    patient_data: bool = False
    constraints: Annotated[Constraints, BeforeValidator(or_empty)] = Constraints()
    claims: Claims = ()
    outputs: Annotated[Outputs, BeforeValidator(or_empty)] = Outputs()
    validation: Annotated[tuple[Text, ...], BeforeValidator(listed)] = ()

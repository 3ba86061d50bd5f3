"""What a study's steps hand to each other. Each gets only its own part of the contract."""

from typing import Literal

from vouchline_contracts.model import Model
from vouchline_contracts.views.research import Finding
from vouchline_contracts.views.study import Claim, Dataset, StatedClaim
from vouchline_workflows.research.models.artifacts import Figure
from vouchline_workflows.research.study.contract import Contract, Method, ReadingRules

PER_UNIT = "per unit"


class DataSpec(Model):
    rules: ReadingRules
    dataset: Dataset
    patient_data: bool


class MethodSpec(Model):
    task: str
    method: Method
    # What has changed since results were seen, with its earlier value.
    changed: dict[str, str] = {}


class ClaimsSpec(Model):
    claims: tuple[Claim, ...]


class ChecksSpec(Model):
    """The contract's `validation` lines that belong to one gate."""

    lines: tuple[str, ...]


class PinnedContract(Model):
    contract: Contract


class Sheet(Model):
    id_column: str
    ids: tuple[str, ...]
    # By heading, in the order of the ids.
    columns: dict[str, tuple[str, ...]]


class Prepared(Model):
    """The counts and the sheet as they were read. With `problems`, the rest may be empty."""

    problems: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    genes: tuple[str, ...] = ()
    # The matrix's own names, and the sheet's id for each that could be paired.
    samples: tuple[str, ...] = ()
    pairs: dict[str, str] = {}
    # Those pairs that nobody has confirmed.
    proposed: tuple[str, ...] = ()
    # Genes by samples, as little-endian doubles in base64. Not yet rounded.
    values: str = ""
    is_estimated: bool = False
    sheet: Sheet | None = None
    validation_sheet: Sheet | None = None
    excluded: dict[str, str] = {}

    @property
    def without_counts(self) -> list[str]:
        paired = {*self.pairs.values()}
        return [each for each in (self.sheet.ids if self.sheet else ()) if each not in paired]


class Variable(Model):
    name: str
    kind: Literal["factor", "continuous"]
    # One for each sample.
    values: tuple[str, ...]
    # The reference first.
    levels: tuple[str, ...] = ()
    is_declared: bool = False


class DesignColumn(Model):
    term: str
    name: str
    values: tuple[float, ...]


class AnalysisPlan(Model):
    """The pinned parameters. The gate checks the very matrix that is fitted."""

    problems: tuple[Finding, ...] = ()
    task: str
    method: Method
    formula: str = ""
    variables: tuple[Variable, ...] = ()
    columns: tuple[DesignColumn, ...] = ()
    # Column, level and reference. A continuous column has PER_UNIT and "".
    contrast: tuple[str, str, str] | None = None
    is_contrast_guessed: bool = False
    tested_column: str | None = None

    @property
    def comparison(self) -> str:
        """The contrast in words."""
        if self.contrast is None:
            return ""
        column, level, reference = self.contrast
        tested = f"{column}: {level} against {reference}"
        held = " and ".join(f"{name} is {value}" for name, value in self.held.items())
        tested = f"the slope on {column}" if level == PER_UNIT else tested
        return f"{tested}, only where {held}" if held else tested

    @property
    def groups(self) -> tuple[str, ...]:
        """Each sample's level of the contrast's column, if that has levels."""
        tested = (
            each for each in self.variables if self.contrast and each.name == self.contrast[0]
        )
        return next((each.values for each in tested if each.levels), ())

    @property
    def held(self) -> dict[str, str]:
        """The columns that interact with the contrast's, and the value at which it is tested."""
        terms = [each.term.split(":") for each in self.columns]
        crossed = {e for term in terms if self.contrast and self.contrast[0] in term for e in term}
        return {
            each.name: each.levels[0] if each.levels else "0"
            for each in self.variables
            if self.contrast and each.name in crossed - {self.contrast[0]}
        }

    @property
    def compared_sizes(self) -> dict[str, int]:
        """How many samples of the level and of the reference the contrast rests on."""
        held = [each for each in self.variables if each.levels and each.name in self.held]
        groups = [
            group
            for n, group in enumerate(self.groups)
            if all(each.values[n] == each.levels[0] for each in held)
        ]
        levels = self.contrast[1:] if self.contrast and self.groups else ()
        return {each: groups.count(each) for each in levels}


class Procedure(Model):
    """The turns that DESeq2's method took on these counts."""

    size_factors: Literal["ratio", "poscounts"]
    trend: Literal["parametric", "mean"]
    # Numbers of genes: with no zero, with an outlier replaced, and left untested for each reason.
    complete: int
    replaced: int
    outlying: int
    low: int


class Fit(Model):
    genes: tuple[str, ...]
    columns: dict[str, tuple[float | str | None, ...]]
    size_factors: tuple[float, ...] = ()
    procedure: Procedure | None = None
    versions: dict[str, str]
    warnings: tuple[str, ...] = ()
    # What the analysis raised. It would do so again, so a gate reports it.
    failure: str | None = None

    @property
    def is_differential(self) -> bool:
        return self.columns.keys() >= {"baseMean", "log2FoldChange", "pvalue", "padj"}

    def numbers(self, column: str) -> list[float | None]:
        return [None if isinstance(each, str) else each for each in self.columns[column]]


class Enriched(Model):
    gene_set: str
    direction: Literal["higher", "lower"]
    size: int
    genes: tuple[str, ...]
    pvalue: float
    padj: float


class Interpretation(Model):
    figures: tuple[Figure, ...]
    library_sizes: dict[str, int]
    # None without gene sets.
    enrichment: tuple[Enriched, ...] | None
    methods: str
    claims: tuple[StatedClaim, ...]
    limits: tuple[str, ...]
    problems: tuple[Finding, ...] = ()

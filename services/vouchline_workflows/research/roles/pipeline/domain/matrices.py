"""Reads gene counts: a matrix, or what featureCounts, STAR, HTSeq or a quantifier wrote."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import PurePosixPath

import numpy as np

from vouchline_shared.errors import InputError
from vouchline_shared.prose import counted, some_of
from vouchline_workflows.research.roles.pipeline.domain import transcripts
from vouchline_workflows.research.study.contract import ReadingRules
from vouchline_workflows.research.study.frames import Matrix
from vouchline_workflows.research.tables import Table, numbered_rows, read_table

_SUMMARY_ROW = re.compile(
    r"N_(?:unmapped|multimapping|noFeature|ambiguous)|__\w+|(?i:(?:grand )?totals?|sum):?"
    r"|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
)
_WITH_POINTS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})*|0")
_ANNOTATION = re.compile(
    r"(?i)(?:gene[ _.]?)?(?:chr(?:om(?:osome)?)?|start|end|strand|description|width)"
    r"|(?:gene|effective)?[ _.]?length|transcript_id\(s\)"
    r"|(?:external_)?gene[ _.]?(?:name|symbol|(?:bio)?type|id)|symbol|name|biotype|entrez\w*"
)
_A_NUMBER = re.compile(r"(?i)[-+]?[\d.,\s'’]*\d(?:e[-+]?\d+)?|[-+]?inf")
_NO_VALUE = re.compile(r"(?i)|-+|\.|\?|#?n/?a|nan|null|none|#\w+[!?]|#div/0!")
_OF_A_QUANTIFIER = re.compile(r"(?i)(?:^|\t)(?:num ?reads|est[ _]counts|expected[ _]count)(?:$|\t)")
_STRANDS = {"unstranded": 1, "forward": 2, "reverse": 3}
_OWN_ENDINGS = re.compile(
    r"(?i)(?:ReadsPerGene\.out\.tab|quant(?:\.genes)?\.sf|abundance\.(?:tsv|txt)"
    r"|(?:(?:^|[._])rsem)?\.(?:genes|isoforms)\.results"
    r"|(?:(?:^|[._-])(?:htseq|(?:raw|gene|read|feature|htseq)?[_-]?counts?))*"
    r"(?:\.[a-z]{2,4})?)$"
)
# A stranded library has nearly all of its reads in the right column, and others half.
_LEAST_OF_THE_BEST_STRAND = 0.7
_MOST_WITHOUT_A_GENE = 0.05


@dataclass
class Counts:
    genes: list[str]
    samples: list[str]
    values: Matrix
    is_estimated: bool = False
    # From a quantifier: the TPM and the effective length of each value, along the last axis.
    abundances: Matrix | None = None
    notes: list[str] = field(default_factory=list)
    # For a person to answer.
    doubts: list[str] = field(default_factory=list)


def read_counts(
    files: Sequence[tuple[str, bytes]], rules: ReadingRules, genes_of: Mapping[str, str] | None
) -> Counts:
    parts = []
    for name, content in files:
        try:
            parts.append(_one_file(name, content, rules, genes_of, is_alone=len(files) == 1))
        except InputError as error:
            raise InputError(f"{name}: {error}.") from None
    first = parts[0]
    for (name, _), part in zip(files, parts, strict=True):
        if part.genes != first.genes:
            if sorted(part.genes) != sorted(first.genes) or len({*part.genes}) < len(part.genes):
                raise InputError(
                    f"{name} lists other genes than {files[0][0]}. Use one annotation."
                )
            rows = {gene: row for row, gene in enumerate(part.genes)}
            order = [rows[gene] for gene in first.genes]
            part.values = part.values[order]
            part.abundances = None if part.abundances is None else part.abundances[order]
    counts = Counts(
        first.genes,
        [sample for each in parts for sample in each.samples],
        np.hstack([each.values for each in parts]),
        any(each.is_estimated for each in parts),
        notes=[*dict.fromkeys(note for each in parts for note in each.notes)],
        doubts=[doubt for each in parts for doubt in each.doubts][:3],
    )
    if abundances := [each.abundances for each in parts if each.abundances is not None]:
        if len({each.notes[0] if each.is_estimated else "" for each in parts}) > 1:
            raise InputError("The files are not all of one program and kind. Quantify them alike.")
        if rules.length_correction:
            counts.values = transcripts.length_scaled(counts.values, np.hstack(abundances))
        counts.notes.insert(1, transcripts.HOW[rules.length_correction])
    elif genes_of is not None:
        counts.doubts.append(
            "inputs.transcript_map isn't used, as it is only for the files of salmon, kallisto or"
            " RSEM. Approving tests the matrix's rows as they are."
        )
    return _without_duplicates(_without_summaries(counts), rules.duplicate_genes)


def read_transcript_map(content: bytes) -> dict[str, str]:
    """Transcript, then gene, as tximport takes it. The columns may be the other way round."""
    rows = [row for _, row in numbered_rows(content) if len(row) > 1]
    if len({row[0] for row in rows}) < len({row[1] for row in rows}):
        rows = [row[1::-1] for row in rows]
    return {_unversioned(row[0]): row[1] for row in rows} | {row[0]: row[1] for row in rows}


def _one_file(
    name: str,
    content: bytes,
    rules: ReadingRules,
    genes_of: Mapping[str, str] | None,
    *,
    is_alone: bool,
) -> Counts:
    if content.startswith(b"\x89HDF"):
        raise InputError("it is an HDF5 file; name kallisto's abundance.tsv beside it")
    table, sample = read_table(content), _sample_named_by(name)
    if table.headings[0] == "Status" and table.rows[0][0] == "Assigned":
        raise InputError("it is featureCounts' summary; name the table of counts beside it")
    for program, headings in transcripts.HEADINGS.items():
        if {*headings} <= {*table.headings}:
            return _quantified(table, program, name, genes_of)
    if _OF_A_QUANTIFIER.search("\t".join(table.headings)):
        raise InputError(
            "it seems a quantifier's file with changed columns; give it as it was written"
        )
    whole = Table(table.headings, [table.headings, *table.rows], [1, *table.lines])
    if table.headings[0] == "N_unmapped" and len(table.headings) == len(_STRANDS) + 1:
        return _star(whole, sample, rules)
    if len(table.headings) == 2 and table.headings[1].isdecimal() and not is_alone:
        return Counts([row[0] for row in whole.rows], [sample], _numbers(whole, [1]))
    ids = int(_has_row_numbers(table))
    kept = [i for i in range(ids + 1, len(table.headings)) if not _is_annotation(table, i)]
    if not kept:
        raise InputError("it has no column of counts; is its separator a tab, comma or semicolon")
    samples = [table.headings[i] for i in kept]
    counts = Counts([row[ids] for row in table.rows], samples, _numbers(table, kept))
    if len(samples) == 1 and not is_alone and samples[0].lower().rstrip("s") in ("count", "read"):
        counts.samples = [sample]
    if left_out := [each for i, each in enumerate(table.headings) if i > ids and i not in kept]:
        counts.notes.append(f"The annotation columns {some_of(left_out)} were left out.")
    return counts


def _has_row_numbers(table: Table) -> bool:
    """As R and pandas write them before the ids, under no heading. Filtering leaves gaps."""
    return (
        bool(re.fullmatch(r"(?i)|x|#|no\.?|index|row|unnamed: 0|\.\.\.1", table.headings[0]))
        and len(table.headings) > 2
        and all(row[0].isdecimal() for row in table.rows)
        and _is_annotation(table, 1)
    )


def _is_annotation(table: Table, column: int) -> bool:
    """By its heading, or as a column of words. One of missing values is a sample's."""
    if _ANNOTATION.fullmatch(table.headings[column]):
        return True
    cells = [row[column] for row in table.rows[:1000] if not _NO_VALUE.fullmatch(row[column])]
    return sum(not _A_NUMBER.fullmatch(each) for each in cells) > len(cells) / 2


def _star(table: Table, sample: str, rules: ReadingRules) -> Counts:
    genes, values = [row[0] for row in table.rows], _numbers(table, [*_STRANDS.values()])
    totals = values[[not _SUMMARY_ROW.fullmatch(each) for each in genes]].sum(axis=0)
    said = ", ".join(f"{name} {n:,.0f}" for name, n in zip(_STRANDS, totals, strict=True))
    if rules.strand is None:
        raise InputError(f"STAR counted three ways ({said} reads); choose with constraints.strand")
    chosen, note = _STRANDS[rules.strand] - 1, f"STAR's {rules.strand} column was used."
    counts = Counts(genes, [sample], values[:, [chosen]], notes=[note])
    if totals[chosen] < _LEAST_OF_THE_BEST_STRAND * totals.max():
        counts.doubts.append(
            f"The {rules.strand} column loses many of {sample}'s reads ({said})."
            " Is constraints.strand right?"
        )
    return counts


def _quantified(
    table: Table, program: str, name: str, genes_of: Mapping[str, str] | None
) -> Counts:
    names, sample = [row[0] for row in table.rows], _sample_named_by(name)
    values = _numbers(table, [*map(table.headings.index, transcripts.HEADINGS[program])])
    if values.min() < 0 or (values[:, 0].any() and not values[:, 1].any()):
        raise InputError(f"it has negative values or no TPM, unlike a file of {program}'s")
    if table.headings[0] == "gene_id" or ".genes." in PurePosixPath(name).name:
        note = f"Genes were quantified by {program}."
        return Counts(names, [sample], values[:, :1], True, values[:, None, 1:], [note])
    if genes_of is not None:
        plain = (each.partition("|")[0] for each in names)
        owners = [genes_of.get(each) or genes_of.get(_unversioned(each), "") for each in plain]
    elif "gene_id" in table.headings:
        owners = [row[table.headings.index("gene_id")] for row in table.rows]
    else:
        raise InputError(f"{program} counts transcripts; name their genes in inputs.transcript_map")
    if (unmapped := owners.count("")) > len(owners) / 2:
        raise InputError(f"most of its transcripts, such as {names[0]}, aren't in the map")
    is_mapped = [bool(each) for each in owners]
    genes, summed = transcripts.by_gene([*filter(None, owners)], values[is_mapped])
    note = f"Transcripts were quantified by {program}, and summed by gene."
    counts = Counts(genes, [sample], summed[:, :1], True, summed[:, None, 1:], [note])
    if unmapped:
        counts.notes.append(f"{counted(unmapped, 'transcript')} with no gene were left out.")
    reads = values[:, 0].sum()
    if (lost := reads - counts.values.sum()) > _MOST_WITHOUT_A_GENE * reads:
        counts.doubts.append(
            f"{lost / reads:.0%} of {sample}'s reads are on transcripts that the map lacks,"
            f" such as {names[owners.index('')]}. Is the map of the same annotation?"
        )
    return counts


def _numbers(table: Table, columns: list[int]) -> Matrix:
    cells = [[row[i] for i in columns] for row in table.rows]
    may_be_grouped = all(_WITH_POINTS.fullmatch(cell) for row in cells for cell in row)
    if may_be_grouped and (dotted := [cell for row in cells for cell in row if "." in cell]):
        raise InputError(f'"{dotted[0]}" may mark thousands; save it without such points')
    try:
        values = np.array(cells, dtype=np.float64)
    except ValueError:
        values = _written_otherwise(table, columns, cells)
    if len(bad := np.argwhere(~np.isfinite(values))):
        raise _no_number(table, columns, *bad[0])
    return values


def _written_otherwise(table: Table, columns: list[int], cells: list[list[str]]) -> Matrix:
    """With a decimal comma, or with thousands marked."""
    flat = [cell for row in cells for cell in row]
    grouped = re.compile(r"\d{1,3}(?:[,\s'’]\d{3})*(?:\.\d+)?")
    if all(map(grouped.fullmatch, filter(re.compile(r"[\d,\s'’.]+").fullmatch, flat))):
        flat = [re.sub(r"[,\s'’]", "", each) for each in flat]
    else:
        flat = [each.replace(",", ".") for each in flat]
    for place, cell in enumerate(flat):
        try:
            float(cell)
        except ValueError:
            raise _no_number(table, columns, *divmod(place, len(columns))) from None
    return np.array(flat, dtype=np.float64).reshape(len(cells), len(columns))


def _no_number(table: Table, columns: list[int], row: int, column: int) -> InputError:
    cell = table.rows[row][columns[column]][:20]
    where = f"line {table.lines[row]}, under {table.headings[columns[column]]},"
    found = f'"{cell}"' if cell else "nothing"
    return InputError(f"{where} has {found} where a count should be")


def _sample_named_by(name: str) -> str:
    path = PurePosixPath(name.removesuffix(".gz"))
    return _OWN_ENDINGS.sub("", path.name, count=1).rstrip("._") or path.parent.name


def _unversioned(name: str) -> str:
    return re.sub(r"\.\d+$", "", name)


def _without_summaries(counts: Counts) -> Counts:
    if found := [each for each in counts.genes if _SUMMARY_ROW.fullmatch(each)]:
        counts.notes.append(f"The summary rows {some_of(found)} were left out.")
    return _only(counts, [each not in found for each in counts.genes]) if found else counts


def _without_duplicates(counts: Counts, rule: str | None) -> Counts:
    repeated = {gene for gene, times in Counter(counts.genes).items() if times > 1}
    if not (rule and repeated):
        return counts
    how = "summed" if rule == "sum" else "dropped"
    counts.notes.append(f"The rows of {counted(len(repeated), 'repeated gene id')} were {how}.")
    return (
        _summed(counts)
        if rule == "sum"
        else _only(counts, [e not in repeated for e in counts.genes])
    )


def _summed(counts: Counts) -> Counts:
    rows = {gene: row for row, gene in enumerate(dict.fromkeys(counts.genes))}
    values = np.zeros((len(rows), len(counts.samples)))
    np.add.at(values, [rows[each] for each in counts.genes], counts.values)
    return replace(counts, genes=[*rows], values=values)


def _only(counts: Counts, kept: list[bool]) -> Counts:
    return replace(counts, genes=[*compress(counts.genes, kept)], values=counts.values[kept])

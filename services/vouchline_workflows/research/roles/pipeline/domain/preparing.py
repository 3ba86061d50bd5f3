"""Puts the counts and the sheet together. Judging them is the method reviewer's affair."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from vouchline_contracts.views.research import Finding, Taken
from vouchline_shared.errors import InputError
from vouchline_shared.prose import some_of
from vouchline_workflows.research.roles.pipeline.domain.matrices import (
    read_counts,
    read_transcript_map,
)
from vouchline_workflows.research.roles.pipeline.domain.samples import paired, read_sheet
from vouchline_workflows.research.study.artifacts import Prepared
from vouchline_workflows.research.study.contract import ReadingRules
from vouchline_workflows.research.study.frames import packed

T = TypeVar("T")
Files = Sequence[tuple[Taken, bytes]]


def prepare(files: Files, rules: ReadingRules) -> Prepared:
    try:
        return _prepare(files, rules)
    except InputError as error:
        problem = Finding(check="readable", status="blocked", message=str(error), step="prepare")
        return Prepared(problems=(problem,))


def _prepare(files: Files, rules: ReadingRules) -> Prepared:
    tables = [(each.source, content) for each, content in files if each.slot == "expression_matrix"]
    if not tables or not any(each.slot == "sample_sheet" for each, _ in files):
        raise InputError("The matrix or the sheet could not be had.")
    counts = read_counts(tables, rules, _read(files, "transcript_map", read_transcript_map))
    if rules.counts == "estimated" and not counts.is_estimated:
        counts.notes.append("The matrix has no transcript lengths, so none was corrected for.")
    named = [rules.sample_map.get(each, each) for each in counts.samples]
    sheet = _read(
        files, "sample_sheet", partial(read_sheet, samples=named, id_column=rules.sample_column)
    )
    assert sheet is not None
    near = paired(named, sheet.ids)
    pairs = {name: near[to] for name, to in zip(counts.samples, named, strict=True) if to in near}
    known = {*counts.samples, *sheet.ids}
    for key in ("sample_map", "exclude_samples"):
        if strangers := [each for each in getattr(rules, key) if each not in known]:
            raise InputError(f"constraints.{key} names {some_of(strangers)}, which is no sample.")
    gone = {*rules.exclude_samples}
    gone |= {each for pair in pairs.items() if gone & {*pair} for each in pair}
    kept = [place for place, each in enumerate(counts.samples) if each not in gone]
    rows = [place for place, each in enumerate(sheet.ids) if each not in gone]
    pairs = {name: to for name, to in pairs.items() if name not in gone}
    columns = {name: tuple(cells[row] for row in rows) for name, cells in sheet.columns.items()}
    return Prepared(
        problems=tuple(
            Finding(check="counts", status="needs_review", message=each, step="prepare")
            for each in counts.doubts
        ),
        notes=tuple(counts.notes),
        genes=tuple(counts.genes),
        samples=tuple(counts.samples[each] for each in kept),
        pairs=pairs,
        proposed=tuple(
            name for name, to in pairs.items() if to != rules.sample_map.get(name, name)
        ),
        values=packed(counts.values[:, kept]),
        is_estimated=counts.is_estimated or rules.counts == "estimated",
        sheet=sheet.model_copy(update={"ids": columns[sheet.id_column], "columns": columns}),
        validation_sheet=_read(
            files, "validation_sheet", partial(read_sheet, samples=sheet.ids, id_column=None)
        ),
        excluded=rules.exclude_samples,
    )


def _read(files: Files, slot: str, reader: Callable[[bytes], T]) -> T | None:
    for taken, content in files:
        if taken.slot == slot:
            try:
                return reader(content)
            except InputError as error:
                raise InputError(f"{taken.source}: {error}.") from None
    return None

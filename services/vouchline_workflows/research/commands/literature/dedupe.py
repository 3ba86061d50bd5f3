"""`literature dedupe`: the duplicates among exported records. Needs no stack."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from vouchline_contracts.model import Json
from vouchline_contracts.views.literature import Batch, Work
from vouchline_sdk.cli import as_json, harmless, print_json, say
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import read_bytes
from vouchline_shared.prose import counted
from vouchline_workflows.research.literature.duplicates import (
    Duplicates,
    Pair,
    duplicates_in,
    unique_works,
)
from vouchline_workflows.research.literature.exports import read_export
from vouchline_workflows.research.literature.writers import as_bibtex, as_csv, as_ris
from vouchline_workflows.research.tables import MOST_BYTES

_WRITERS = {".ris": as_ris, ".bib": as_bibtex, ".csv": as_csv}
_MOST_LISTED = 20


def dedupe(files: list[Path], /, *, output: Path | None = None) -> None:
    """:param output: A .ris, .bib or .csv file for the unique records."""
    write = _writer(output, files) if output else None
    batches = [*map(_read, files)]
    works = [work for batch in batches for work in batch.works]
    names, found = _names(batches), duplicates_in(works)
    if output and write:
        try:
            output.write_bytes(write(unique_works(works, found.merges)))
        except OSError as error:
            raise InputError(
                f"{output} can't be written: {(error.strerror or '').lower()}."
            ) from None
    for batch in batches:
        _warn(batch)
    if as_json():
        print_json(_summary(batches, names, found))
    else:
        _print(batches, works, names, found)
    if output:
        say(f"Wrote {counted(len(works) - len(found.merges), 'record')} to {output}.")


def _writer(output: Path, inputs: list[Path]) -> Callable[[Sequence[Work]], bytes]:
    if output.suffix.lower() not in _WRITERS:
        raise InputError(f"The output's name must end in .ris, .bib or .csv, and {output} doesn't.")
    if output.exists() and any(each.exists() and output.samefile(each) for each in inputs):
        raise InputError(f"{output} is one of the inputs. Give the output another name.")
    return _WRITERS[output.suffix.lower()]


def _read(path: Path) -> Batch:
    batch = read_export(str(path), read_bytes(path, MOST_BYTES))
    if not batch.works:
        cause = batch.failure or "{0.where}: {0.why}".format(batch.refused[0])
        raise InputError(f"{path} can't be read: {cause}.")
    return batch


def _names(batches: list[Batch]) -> list[str]:
    """Each record's own id, or FILE:NUMBER where it has none or shares it."""
    holders = Counter(work.id for batch in batches for work in batch.works)
    names, uses = [], Counter[str]()
    for batch in batches:
        uses[batch.source] += 1
        file = batch.source + (f"({uses[batch.source]})" if uses[batch.source] > 1 else "")
        for number, work in enumerate(batch.works, 1):
            place = f"{file}:{number}"
            names.append(work.id if work.id and holders[work.id] == 1 else place)
    return names


def _warn(batch: Batch) -> None:
    for each in batch.refused[:_MOST_LISTED]:
        say(f"{batch.source}, {each.where}: left out, since {each.why}.")
    if more := len(batch.refused[_MOST_LISTED:]):
        say(f"{batch.source}: {more:,} more left out; --json lists them all.")
    if batch.failure:
        say(f"{batch.source}: {batch.failure}.")


def _summary(batches: list[Batch], names: list[str], found: Duplicates) -> Json:
    def named(pairs: list[Pair]) -> list[Json]:
        return [{"kept": names[e.kept], "other": names[e.other], "why": e.why} for e in pairs]

    clusters: dict[int, list[str]] = {}
    for pair in found.merges:
        clusters.setdefault(pair.kept, [names[pair.kept]]).append(names[pair.other])
    return {
        "records": len(names),
        "unique": len(names) - len(found.merges),
        "clusters": [clusters[kept] for kept in sorted(clusters)],
        "merges": named(found.merges),
        "doubtful": named(found.doubtful),
        "files": [
            {"file": each.source, "records": len(each.works)}
            | each.model_dump(mode="json", include={"format", "read", "refused", "failure"})
            for each in batches
        ],
    }


def _print(batches: list[Batch], works: list[Work], names: list[str], found: Duplicates) -> None:
    for batch in batches:
        refused = f", {len(batch.refused):,} left out" if batch.refused else ""
        print(
            harmless(
                f"{batch.source}: {counted(len(batch.works), 'record')} ({batch.format}){refused}"
            )
        )
    records, duplicates = counted(len(works), "record"), counted(len(found.merges), "duplicate")
    print(f"{records}, {duplicates}, {len(works) - len(found.merges):,} unique.")
    if found.doubtful:
        print(f"\n{counted(len(found.doubtful), 'doubtful pair')}, kept apart for you to check:")
    for pair in found.doubtful:
        print(harmless(f"\n{pair.why}"))
        for index in (pair.kept, pair.other):
            print(harmless(f"  {names[index]}  {_cited(works[index])}"))


def _cited(work: Work) -> str:
    issue = f"({work.issue})" if work.issue else ""
    place = " ".join(filter(None, (work.journal, work.volume + issue, work.pages)))
    return ". ".join(filter(None, (work.short, work.title.rstrip("."), place, work.doi)))

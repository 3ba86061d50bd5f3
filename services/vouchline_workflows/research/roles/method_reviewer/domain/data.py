"""The data gate: are these the files that were meant, and are they counts of these samples?"""

import re
from collections import Counter
from itertools import repeat

from vouchline_contracts.views.research import Finding, Manifest
from vouchline_contracts.views.study import DatasetRecord
from vouchline_shared.credentials_scan import credential_in
from vouchline_shared.prose import counted, some_of
from vouchline_workflows.research.models.artifacts import GateVerdict
from vouchline_workflows.research.roles.method_reviewer.domain import organisms, sexes
from vouchline_workflows.research.roles.method_reviewer.domain.counts import raw_counts
from vouchline_workflows.research.roles.method_reviewer.domain.findings import (
    CheckResults,
    blocked,
    doubted,
    findings,
    noted,
)
from vouchline_workflows.research.roles.method_reviewer.domain.identifiers import (
    identifier_in,
    identifying_columns,
)
from vouchline_workflows.research.roles.method_reviewer.domain.samples import sets_column
from vouchline_workflows.research.study.artifacts import DataSpec, Prepared, Sheet

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mär|mrz|okt|dez|févr|mars|sept|déc)"
_A_DATE = re.compile(
    rf"(?i)\d{{1,2}}[-/. ]{{1,2}}{_MONTH}\.?(?:[-/ ]\d{{2,4}})?|{_MONTH}[-/ ]\d{{2}}"
    r"|\d{4}-\d\d-\d\d(?:[T ][\d:]+)?|\d{1,2}[/.]\d{1,2}[/.]\d{2,4}|\d[.,]\d+E\+\d+|\d+月\d+日"
)


def data_verdict(
    spec: DataSpec, manifest: Manifest, record: DatasetRecord, prepared: Prepared
) -> GateVerdict:
    found = file_findings(manifest, "take_in")
    found += findings("dataset", "describe", _dataset(record, prepared), "Nothing contradicts it.")
    found += prepared.problems
    if sheet := prepared.sheet:
        n = len(prepared.samples)
        checks = (
            ("sample_ids", _sample_ids(prepared, sheet), f"All {n} samples are in the sheet."),
            ("counts", raw_counts(prepared, manifest), "The values are whole counts."),
            ("gene_ids", _gene_ids(prepared.genes), "Each gene has an id of its own."),
            ("organism", _organism(spec, record, prepared, sheet), "Nothing contradicts it."),
            ("identifiers", _identifiers(spec, prepared), "None was found."),
        )
        found += (f for check, said, fine in checks for f in findings(check, "prepare", said, fine))
        if all(each.status != "blocked" for each in found):
            found += findings("sex", "prepare", sexes.against_sheet(prepared), "The genes agree.")
    risks = [
        f"No {name} is recorded for the dataset."
        for name, said in record.dataset
        if not said and record.dataset.accession
    ]
    return GateVerdict(gate="data", findings=tuple(found), risks=tuple(risks))


def file_findings(manifest: Manifest, step: str) -> list[Finding]:
    dated = "; ".join(f"{e.source}: {e.version}, {e.date}" for e in manifest.files[:8] if e.file)
    return [
        *findings("checksums", step, _checksums(manifest), "Each file matches its checksum."),
        *findings("version_and_date", step, _versions(manifest), f"Recorded. {dated}."),
    ]


def _checksums(manifest: Manifest) -> CheckResults:
    for each in manifest.files:
        if each.file is None:
            yield blocked(f"{each.source}: {each.log[-1]}")
        elif each.checksum == "differs":
            why = next(line for line in each.log if ", and not " in line)
            yield blocked(f"{each.source} doesn't match its checksum. {why} Get the file again.")
        elif each.checksum == "none_upstream" and each.downloaded and each.slot != "checksums":
            yield doubted(
                f"{each.source} has no upstream checksum, so damage could go unseen."
                f" Give its sha256 or md5."
            )
    own = [e for e in manifest.files if e.file and not e.downloaded and e.slot != "checksums"]
    if unsummed := [each.source for each in own if each.checksum == "none_upstream"]:
        yield noted(f"No upstream checksum for {some_of(unsummed)}. The SHA-256 is recorded.")


def _versions(manifest: Manifest) -> CheckResults:
    for each in manifest.files:
        if each.file and not (each.version and each.date):
            yield blocked(f"{each.source} has no version or no date. Give both.")


def _dataset(record: DatasetRecord, prepared: Prepared) -> CheckResults:
    yield from map(blocked, record.differences)
    cells = (
        cell
        for column in (prepared.sheet.columns.values() if prepared.sheet else ())
        for cell in column
    )
    named = {each for each in (*prepared.samples, *cells) if re.fullmatch(r"GSM\d+", each)}
    if record.samples and (strangers := sorted(named.difference(record.samples))):
        yield blocked(f"The GEO record of {record.dataset.accession} lacks {some_of(strangers)}.")
    elif record.checked_against and not record.differences:
        yield noted(f"It agrees with the GEO record in {record.checked_against}.")
    elif not record.differences:
        yield noted("There is no GEO record to check it against; inputs.geo_record can name one.")


def _sample_ids(prepared: Prepared, sheet: Sheet) -> CheckResults:
    # A sample that is listed for two sets is the method gate's affair.
    sets = sheet.columns.get(sets_column(sheet.columns) or "", [""] * len(sheet.ids))
    listed = {
        "matrix": [*zip(prepared.samples, repeat(""))],
        "sheet": [*zip(sheet.ids, sets, strict=True)],
    }
    for where, names in listed.items():
        if twice := [name for (name, _), times in Counter(names).items() if times > 1 and name]:
            yield blocked(
                f"The {where} has {some_of(twice)} more than once. Give each sample its own id."
            )
    if len({*prepared.pairs.values()}) < len(prepared.pairs):
        yield blocked("constraints.sample_map gives two samples the same id.")
    lacking, spare = (
        [e for e in prepared.samples if e not in prepared.pairs],
        prepared.without_counts,
    )
    if len({*sheet.ids} & {*prepared.genes}) > len(sheet.ids) / 2 and lacking:
        yield blocked(
            "The matrix has samples in its rows. It needs genes there, and samples in its columns."
        )
    elif lacking:
        unused = f" Its unused ids are {some_of(spare)}." if spare else ""
        advice = "Correct it, or use constraints.sample_map or exclude_samples."
        yield blocked(
            f"The sheet's column {sheet.id_column} lacks the matrix's"
            f" {some_of(lacking)}.{unused} {advice}"
        )
    elif spare:
        yield doubted(
            f"The matrix has no counts for the sheet's {some_of(spare)}."
            f" Approving drops them from the study."
        )
    if prepared.proposed and not lacking:
        pairs = some_of((f"{each} = {prepared.pairs[each]}" for each in prepared.proposed), 500)
        yield doubted(
            f"The matrix's sample ids differ from the sheet's. Approving pairs them so: {pairs}."
        )
    if len(prepared.samples) < 2:
        yield blocked("A study needs more than one sample.")


def _gene_ids(genes: tuple[str, ...]) -> CheckResults:
    dates = [each for each in genes if _A_DATE.fullmatch(each)]
    numbers = [each for each in genes if each.isdecimal()]
    if len(numbers) < len(genes) / 2:
        # Excel's day numbers from 1995 to 2036, among symbols.
        dates += [each for each in numbers if len(each) == 5 and 34_700 < int(each) < 50_000]
    if dates:
        yield blocked(
            f"A spreadsheet has turned gene ids into dates or numbers: {some_of(dates, 40)}."
            " Some are ambiguous, so none is repaired. Export the matrix again."
        )
    repeated = [
        name for name, times in Counter(genes).items() if times > 1 and name and name not in dates
    ]
    if repeated:
        advice = "Correct the matrix, or set constraints.duplicate_genes to sum or drop."
        yield blocked(f"Duplicate gene ids: {some_of(repeated)}. {advice}")
    if unnamed := genes.count(""):
        yield blocked(f"The gene id is missing in {counted(unnamed, 'row')}.")
    if not genes or genes[-1].lower() in ("total", "sum"):
        yield blocked("The matrix has no genes, or ends with a row of totals.")


def _organism(
    spec: DataSpec, record: DatasetRecord, prepared: Prepared, sheet: Sheet
) -> CheckResults:
    columns = (v for k, v in sheet.columns.items() if k.lower() in ("organism", "species"))
    others = [("the sheet says", each) for cells in columns for each in dict.fromkeys(cells)]
    others += [("the gene ids are of", organisms.organism_of_ids(prepared.genes) or "")]
    others += [
        ("the GEO record says", each) for each in record.organisms if len(record.organisms) == 1
    ]
    if spec.rules.organism is None:
        yield doubted("The contract names no organism. Set constraints.organism.")
    elif (meant := organisms.organism_named(spec.rules.organism)) is None:
        yield noted(f"{spec.rules.organism} is not among the organisms that can be checked.")
    else:
        said = f"The contract's organism is {spec.rules.organism}, but"
        for who, name in others:
            if organisms.organism_named(name) not in (None, meant):
                yield blocked(f"{said} {who} {organisms.organism_named(name)}.")
        if whose := organisms.symbols_speak_against(meant, prepared.genes):
            yield doubted(f"{said} the gene symbols are written like {whose}.")


def _identifiers(spec: DataSpec, prepared: Prepared) -> CheckResults:
    of_people = organisms.organism_named(spec.rules.organism or "") in (None, "Homo sapiens")
    for sheet in filter(None, (prepared.sheet, prepared.validation_sheet)):
        for heading, kind in identifying_columns(sheet, of_people=of_people):
            if heading == sheet.id_column:
                yield blocked(f"The sample ids hold {kind}. Replace them with codes.")
            elif spec.patient_data:
                yield noted(f"The column {heading} holds {kind}. No output has the sheet.")
            else:
                yield blocked(
                    f"The sheet's column {heading} holds {kind}."
                    f" Remove it, or mark the contract with patient_data: true."
                )
        for heading, cells in sheet.columns.items():
            if secret := next(filter(None, map(credential_in, dict.fromkeys(cells))), None):
                yield blocked(
                    f"The sheet's column {heading} holds a credential ({secret}). Remove it."
                )
    if found := identifier_in("\n".join(prepared.samples)):
        yield blocked(f"The matrix's headings hold {found}. Replace them with codes.")

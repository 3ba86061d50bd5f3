import gzip
import io

import openpyxl
import pytest

from tests.support.data import DATA, needs_data
from tests.workflows.research.studies import Gated, as_table, invented
from vouchline_contracts.views.research import Source
from vouchline_contracts.views.study import Dataset
from vouchline_shared.errors import InputError
from vouchline_workflows.research.commands.folders import checksum_files
from vouchline_workflows.research.models.artifacts import Listed, Listing, StoredFile
from vouchline_workflows.research.roles.connector.domain import listed_checksums
from vouchline_workflows.research.roles.explorer.domain import map_of
from vouchline_workflows.research.roles.librarian.domain.geo import record_of
from vouchline_workflows.research.roles.pipeline.domain.matrices import read_counts
from vouchline_workflows.research.roles.pipeline.domain.samples import paired
from vouchline_workflows.research.study.contract import ReadingRules
from vouchline_workflows.research.study.frames import columns_of


def workbook(*sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


SAVED_AS = {
    "excel": workbook,
    "excel under a title": lambda rows: workbook(
        [["My study"], [], *([None, *row] for row in rows)]
    ),
    "semicolons": lambda rows: b"sep=;\n" + as_table(rows, ";"),
    "a title row": lambda rows: as_table(
        [["My study, 2026"] + [""] * len(rows[0][1:]), [], *rows], ","
    ),
    "stray spaces": lambda rows: as_table([[f" {cell}\xa0" for cell in row] for row in rows], ","),
    "windows": lambda rows: as_table(rows).decode().replace("\n", "\r\n").encode("utf-16"),
    "R's row names": lambda rows: as_table([rows[0][1:], *rows[1:]]),
    "empty cells and a note": lambda rows: as_table(
        [*([*row, ""] for row in rows), [], ["Checked."]]
    ),
    "gzip": lambda rows: gzip.compress(as_table(rows, ",")),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_files_as_people_save_them_give_the_same_study(form):
    study = invented(genes=60)
    plain = Gated(study)
    headings, *rows = study.sheet_rows()
    study.files["samples.tsv"] = SAVED_AS[form]([headings, *reversed(rows)])
    study.files["counts.tsv"] = SAVED_AS[form](study.matrix_rows())

    saved = Gated(study)

    assert (saved.doubts, saved.plan, saved.prepared.values) == (
        [],
        plain.plan,
        plain.prepared.values,
    )
    assert columns_of(saved.prepared)["group"] == tuple(study.sheet["group"])


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"", "no rows"),
        (b"\xd0\xcf\x11\xe0", "save it as .xlsx"),
        (b"\x1f\x8b\x08", "cut off"),
        (b"PK\x03\x04", "no workbook"),
        (workbook(*[[["a", "b"], [1, 2]]] * 2), "several tables"),
        (b"sample,group,group\na,b,c\n", "two columns are headed group"),
        (b"sample,group\na,b\nc,d\ne,f,g\n", "line 4 has 3 cells"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_sheet_that_cannot_be_read_gets_a_clear_message(content, says):
    study = invented(genes=30)
    study.files["samples.tsv"] = content
    assert Gated(study).said.startswith("samples.tsv: ") and says in Gated(study).said


@pytest.mark.parametrize(
    ("names", "ids", "pairs"),
    [
        (["treated1", "untreated1"], ["untreated1fb", "treated1fb"], [1, 0]),
        (["D10.D", "X1A2"], ["D10-D", "1A2"], [0, 1]),
        (["s1", "s10"], ["S10_R", "S01_R"], [1, 0]),
        (["star/a_Aligned.sortedByCoord.out.bam"], ["a"], [0]),
        (["D10.D"], ["D10-D", "D10_D"], []),
        (["GSM1001"], ["GSM1002"], []),
    ],
)
def test_near_ids_are_paired_one_to_one_or_not_at_all(names, ids, pairs):
    assert paired(names, ids) == {name: ids[n] for name, n in zip(names, pairs, strict=False)}


def counts(files, genes_of=None, **rules):
    found = read_counts([*files.items()], ReadingRules(**rules), genes_of)
    return found.samples, dict(zip(found.genes, found.values.tolist(), strict=True))


def test_stars_summary_rows_are_left_out_and_its_strand_must_be_chosen():
    rows = b"N_unmapped\t9\t9\t9\nN_noFeature\t5\t5\t5\ng1\t10\t1\t9\ng2\t20\t2\t18\n"
    files = {"star/a_ReadsPerGene.out.tab": rows, "b/ReadsPerGene.out.tab": rows}

    assert counts(files, strand="reverse") == (["a", "b"], {"g1": [9, 9], "g2": [18, 18]})
    with pytest.raises(InputError, match="unstranded 30, forward 3, reverse 27 reads"):
        counts(files)


@pytest.mark.parametrize(
    ("cells", "read"), [(["1,234", "56"], [1234, 56]), (["1,5", "2000"], [1.5, 2000])]
)
def test_commas_in_numbers(cells, read):
    assert counts({"m": as_table([["gene", "a", "b"], ["g", *cells]], ";")})[1] == {"g": read}


@needs_data
def test_real_output_of_featurecounts():
    path = DATA / "rnaseq" / "formats" / "airway_subset.featureCounts.txt"
    samples, rows = counts({path.name: path.read_bytes()})
    summary = path.with_suffix(".txt.summary").read_text().splitlines()

    assert samples == summary[0].split("\t")[1:]
    assert [*map(sum, zip(*rows.values(), strict=True))] == [*map(int, summary[1].split()[1:])]


def test_a_folder_is_mapped():
    files = {
        "a.tsv": "gene_id\ts1",
        "b.csv": "sample,group",
        "Snakefile": "",
        "c.yaml": "",
        "d.pdf": "",
    }
    found = map_of(Listing(files=[Listed(path=k, size=1, first_line=v) for k, v in files.items()]))
    assert (found.matrices, found.sheets, found.pipelines) == (
        ("a.tsv",),
        ("b.csv",),
        ("Snakefile",),
    )
    assert (found.configuration, found.others) == (("c.yaml",), 1)


def test_a_row_of_totals_is_no_gene():
    content = b"gene,a,b\nA1,1,2\nB2,3,4\nTotal,4,6\n"
    assert read_counts([("m.csv", content)], ReadingRules(), None).genes == ["A1", "B2"]


def test_points_that_may_mark_thousands_are_not_guessed_at():
    with pytest.raises(InputError, match="1.891.* may mark thousands"):
        read_counts([("m.csv", b"gene;a;b\nA1;1.891;0\nB2;204;12.005\n")], ReadingRules(), None)


@needs_data
def test_salmons_real_output_keeps_its_reads():
    content = (DATA / "rnaseq/formats/salmon_SRR1039508/quant.sf.gz").read_bytes()
    rows = [each.split("\t") for each in gzip.decompress(content).decode().splitlines()[1:]]
    genes_of = {row[0].partition("|")[0]: f"G{n // 3}" for n, row in enumerate(rows)}
    counts = read_counts([("SRR1039508/quant.sf.gz", content)], ReadingRules(), genes_of)

    assert counts.samples == ["SRR1039508"] and counts.is_estimated
    assert counts.values.sum() == pytest.approx(sum(float(row[-1]) for row in rows))


@needs_data
def test_a_real_geo_record_is_read():
    geo = ("series.txt", (DATA / "rnaseq/formats/GSE52778_series_matrix.txt").read_bytes())
    record = record_of(Dataset(), geo)

    assert record.dataset.accession == "GSE52778" and "Airway" in record.title


@pytest.mark.parametrize("heading", ["", "Unnamed: 0", "X"])
def test_row_numbers_are_no_gene_ids(heading):
    rows = [[heading, "gene_id", "a", "b"], [0, "TP53", 1, 2], [7, "MYC", 3, 4]]
    assert counts({"m": as_table(rows)}) == (["a", "b"], {"TP53": [1, 2], "MYC": [3, 4]})


def test_entrez_ids_under_no_heading_stay_the_ids():
    assert [*counts({"m": b",a,b\n1,5,6\n2,7,8\n"})[1]] == ["1", "2"]


def test_columns_of_words_are_annotation_and_a_sample_of_missing_values_is_not():
    rows = [["id", "a", "gene_start", "tf_family"], ["g", 1, 500, "bZIP"], ["h", 2, 900, "-"]]
    assert counts({"m": as_table(rows)})[0] == ["a"]
    with pytest.raises(InputError, match="where a count should be"):
        counts({"m": b"id,a,b\ng,1,NA\nh,2,NA\n"})


@pytest.mark.parametrize(
    "name",
    ["wt_{}_counts.txt", "wt_{}.htseq.counts", "wt_{}_raw_counts.tsv.gz", "wt_{}/counts.txt"],
)
def test_a_file_of_htseq_gives_its_sample_its_whole_name(name):
    files = {name.format(n): b"g\t1\nh\t2\nno_feature\t9\n" for n in (1, 2)}
    assert counts(files) == (["wt_1", "wt_2"], {"g": [1, 1], "h": [2, 2]})


@pytest.mark.parametrize(("strand", "is_doubted"), [("forward", True), ("reverse", False)])
def test_the_wrong_strand_is_asked_about(strand, is_doubted):
    study = invented(genes=60)
    for name, column in zip(study.samples, study.counts.T, strict=True):
        rows = [[gene, n, n // 9, n] for gene, n in zip(study.genes, column, strict=True)]
        study.files[f"{name}_ReadsPerGene.out.tab"] = as_table([["N_unmapped", 1, 1, 1], *rows])
    study.contract["inputs"]["expression_matrix"] = [*study.files]
    study.constraints["strand"] = strand

    assert ("Is constraints.strand right?" in Gated(study).said) == is_doubted


def test_row_numbers_never_join_numbered_samples_by_their_order():
    study = invented(genes=30)
    study.samples = [*"12345678"]
    study.sheet = {"": [*"12345678"], "mouse": [*"87654321"], "group": study.sheet["group"]}
    assert "constraints.sample_column" in Gated(study).said


def test_a_list_of_checksums_is_found_and_read_as_windows_saves_it(tmp_path):
    content = f"{'a' * 32}  counts.tsv\r\n".encode("utf-16")
    (tmp_path / "MD5.txt").write_bytes(content)

    assert checksum_files(tmp_path, [Source(path="counts.tsv")]) == [Source(path="MD5.txt")]
    assert listed_checksums([StoredFile.of("MD5.txt", content)])[0][1] == "a" * 32

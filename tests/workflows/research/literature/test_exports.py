"""No export loses a record without saying so."""

import gzip
import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.data import DATA, needs_data
from vouchline_contracts.views.literature import Work
from vouchline_workflows.research.literature.exports import read_export
from vouchline_workflows.research.literature.fields import author, doi_in, plain, pmid_in, year_in
from vouchline_workflows.research.literature.writers import as_bibtex, as_csv, as_ris

WORK = Work(
    id="90000001",
    title="Tea and falls",
    authors=("Testwood, A", "Teapot Trial Group"),
    year=2020,
    journal="Journal of Examples",
    volume="7",
    pages="10-19",
    doi="10.5555/tea",
)
RIS = """TY  - JOUR
ID  - 90000001
TI  - Tea and <i>falls</i>
AU  - Testwood A
AU  - Teapot Trial Group
PY  - 2020///
JF  - Journal of Examples
VL  - 7
SP  - 10
EP  - 19
L3  - https://doi.org/10.5555/TEA
ER  -
"""
MEDLINE = """PMID- 90000001
VI  - 7
DP  - 2020 Feb
TI  - Tea and
      falls
PG  - 10-19
LID - S0000 [pii]
LID - 10.5555/tea [doi]
FAU - Testwood, A
AU  - Testwood A
CN  - Teapot Trial Group
JT  - Journal of Examples
SO  - J Ex. 2020;7:10-19.

"""
ARTICLE = """<PubmedArticle><MedlineCitation><PMID>90000001</PMID><Article><Journal>
<JournalIssue><Volume>7</Volume><PubDate><MedlineDate>2020 Jan-Feb</MedlineDate></PubDate>
</JournalIssue><Title>Journal of Examples</Title></Journal>
<ArticleTitle>Tea and <i>falls</i></ArticleTitle><Pagination><MedlinePgn>10-19</MedlinePgn>
</Pagination><ELocationID EIdType="doi">10.5555/tea</ELocationID><AuthorList><Author>
<LastName>Testwood</LastName><Initials>A</Initials></Author><Author>
<CollectiveName>Teapot Trial Group</CollectiveName></Author></AuthorList></Article>
</MedlineCitation><PubmedData><ReferenceList><Reference><ArticleIdList>
<ArticleId IdType="doi">10.5555/cited</ArticleId></ArticleIdList></Reference></ReferenceList>
</PubmedData></PubmedArticle>"""
XML = f"<PubmedArticleSet>{ARTICLE}</PubmedArticleSet>"
BIBTEX = """@string{je = "Journal of "}
@Article{90000001, Title = "{T}ea and \\emph{falls}", journal = je # {Examples},
  author = {A Testwood and {Teapot Trial Group} and others},
  year = 2020, volume = {7}, pages = {10--19}, url = {https://doi.org/10.5555/tea}
}
"""
ENDNOTE = """%0 Journal Article
%F 90000001
%T Tea and falls
%A Testwood, A
%A Teapot Trial Group
%D 2020
%J Journal of Examples
%V 7
%P 10-19
%R 10.5555/tea

"""
WEB_OF_SCIENCE = """FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Testwood, A
   Teapot Trial Group
TI Tea and
   falls
SO Journal of Examples
PY 2020
VL 7
BP 10
EP 19
DI 10.5555/tea
UT 90000001
ER

EF
"""
TABLE = """"SEARCH QUERY","tea:ti"
-----

Title,Author Names,Source title,Publication Year,Volume,First Page,Last Page,DOI,PUI
Tea and falls,"Testwood A, Teapot Trial Group",Journal of Examples,2020,7,10,19,10.5555/tea,90000001
"""
SAMPLES = {
    **{"RIS": RIS, "MEDLINE": MEDLINE, "PubMed XML": XML, "BibTeX": BIBTEX, "CSV": TABLE},
    **{"EndNote tagged": ENDNOTE, "Web of Science tagged": WEB_OF_SCIENCE},
}


def read(content):
    batch = read_export("search.txt", content.encode() if isinstance(content, str) else content)
    assert batch.read == len(batch.works) + len(batch.refused)
    assert batch.read or batch.failure
    return batch


@pytest.mark.parametrize("format", SAMPLES)
@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: gzip.compress(text.encode("utf-8-sig")),
    ],
)
def test_each_format_is_told_by_its_content(format, saved):
    batch = read(saved(SAMPLES[format]))
    assert (batch.format, batch.failure, batch.refused) == (format, None, ())
    assert [each.model_copy(update={"pmid": ""}) for each in batch.works] == [WORK]


@pytest.mark.parametrize("format", sorted(SAMPLES.keys() - {"CSV"}))
def test_files_may_be_joined_with_their_byte_order_marks(format):
    batch = read(
        SAMPLES[format].rstrip("\n").encode("utf-8-sig") + SAMPLES[format].encode("utf-8-sig")
    )
    assert [each.title for each in batch.works] == [WORK.title] * 2


@pytest.mark.parametrize("sample", [RIS, MEDLINE, XML, BIBTEX, WEB_OF_SCIENCE])
def test_a_cut_off_record_is_reported(sample):
    batch = read(sample + sample[: sample.index("2020") + 2])
    assert len(batch.works) == 1
    assert "ends in the middle" in batch.refused[0].why


def test_a_last_record_without_an_end_is_kept_with_a_warning():
    batch = read(RIS + RIS.replace("ER  -\n", ""))
    assert len(batch.works) == 2
    assert "may be missing" in batch.failure


@pytest.mark.parametrize(
    "text",
    [
        RIS.replace("ER  -\n", "") + RIS,
        RIS + RIS.replace("TY  - JOUR\n", ""),
        f"<1. >\n{RIS}Link to the full text\n\n2.\n{RIS}",
        (RIS * 2).replace("  - ", " - "),
        (RIS * 2).replace("TI  -", "TI  –"),
    ],
)
def test_untidy_ris_keeps_every_record(text):
    assert read(text).works == (WORK, WORK)


def test_records_that_run_together_are_refused():
    batch = read(RIS.replace("ER  -\n", "") + RIS.replace("TY  - JOUR\n", ""))
    assert (batch.refused[0].where, "run together" in batch.refused[0].why) == ("line 1", True)


def test_a_wrapped_line_is_no_tag():
    [work] = read("TY  - JOUR\nAB  - It rose (95%\nCI - 1.2) with\nIL-6.\nER  -\n").works
    assert (work.title, work.abstract) == ("", "It rose (95% CI - 1.2) with IL-6.")


def test_a_record_of_nothing_is_refused_by_its_line():
    assert [each.where for each in read(f"{RIS}TY  - JOUR\nER  -\n").refused] == ["line 13"]


def test_damage_in_xml_costs_one_record():
    book = """<PubmedBookArticle><BookDocument><PMID>90000002</PMID><Book><BookTitle>Teas
    </BookTitle><PubDate><Year>2019</Year></PubDate></Book><ArticleTitle>Green</ArticleTitle>
    </BookDocument></PubmedBookArticle>"""
    batch = read(f"<PubmedArticleSet>{ARTICLE.replace('</i>', '')}{book}</PubmedArticleSet>")
    assert [(each.title, each.journal, each.year) for each in batch.works] == [
        ("Green", "Teas", 2019)
    ]
    assert batch.refused[0].where == "record 1"


def test_bibtex_with_repeated_or_missing_keys_and_an_open_brace():
    batch = read(
        '@article{a, title={M{\\"u}sli, \\c{c}ay \\& $\\beta$-carotene at 5\\% for $5 or $6}}\n'
        "@article{b, title={Open {brace}, year={2020}\n"
        "@comment{ignored}\n"
        "@article{a, title={Again}, title={Twice}}\n"
        "@article{\n title={No key}}\n"
        "@book(c, title={Round})\n"
    )
    titles = ["Müsli, çay & β-carotene at 5% for $5 or $6", "Again", "No key", "Round"]
    assert [each.title for each in batch.works] == titles
    assert [each.where for each in batch.refused] == ["line 2"]


def test_quotes_and_hashes_hide_no_rows():
    rows = ['"Open quote', "# of falls", 'Closing quote"', '"Quoted" start']
    batch = read("TI\tPY\tUT\n" + "".join(f"{each}\t2020\tWOS:1\n" for each in rows))
    assert ([each.title for each in batch.works], batch.refused) == (rows, ())


def test_rows_that_do_not_fit_are_refused():
    batch = read('id,title,year\n1,"Two\nlines",2020\n2,Tea, green,2020\n3,"Cut off')
    assert [each.title for each in batch.works] == ["Two lines"]
    assert [each.where for each in batch.refused] == ["line 4", "line 5"]


@pytest.mark.parametrize(
    "cell",
    [
        "Testwood AB, Mockler C.",
        "Testwood A.B., Mockler C.",
        "Testwood, A.B., Mockler, C.",
        "Testwood, Ann and Mockler, Cy",
        "A B Testwood; C Mockler",
        "Ann Testwood and Cy Mockler",
        "['Testwood, A.', 'Mockler, C.']",
    ],
)
def test_lists_of_authors(cell):
    [work] = read(f'title,authors\nTea,"{cell}"\n').works
    assert [each.partition(",")[0] for each in work.authors] == ["Testwood", "Mockler"]


def test_a_workbook():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (["My search"], ["PMID", "Article Title", "Year"], [90000001, "Tea", 2020.0]):
        book.active.append(row)
    book.save(saved)
    assert read(saved.getvalue()).works == (
        Work(id="90000001", pmid="90000001", title="Tea", year=2020),
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (" \n", "empty"),
        ("<eSearchResult><Count>2</Count></eSearchResult>", "only ids"),
        ("<!DOCTYPE html><html>Sign in</html>", "web page"),
        ("<xml><records><record></record></records></xml>", "EndNote"),
        ("%PDF-1.7", "PDF"),
        ('{"title": "Tea"}', "JSON"),
        ("gene,count\nA,1\n", "column headed Title"),
        ("title,year\n", "no records"),
        (RIS + MEDLINE, "mixes RIS and MEDLINE"),
        (gzip.compress(RIS.encode(), mtime=0)[:-20], "cut off"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(content, cause):
    assert cause in read(content).failure


@settings(max_examples=150, deadline=None)
@given(
    st.sampled_from([*SAMPLES.values()]),
    st.integers(0, 600),
    st.integers(0, 60),
    st.text('{}"@\\<>,\n-\0é', max_size=4),
)
def test_damage_never_raises(sample, start, length, inserted):
    read(sample[:start] + inserted + sample[start + length :])


def test_fields():
    assert doi_in("See (doi:10.5555/A(1)2).") == "10.5555/a(1)2"
    assert doi_in("https://example.org/doi/10.5555%2Fa/full?x=1") == "10.5555/a"
    assert plain("&lt;i&gt;E. coli&lt;/i&gt;  at p<0.05 and n>3") == "E. coli at p<0.05 and n>3"
    assert author("Ann van der Testwood") == "van der Testwood, Ann"
    assert (year_in("20200131"), year_in("in press")) == (2020, None)
    assert [*map(pmid_in, ("90,000,001", "90000001.0", "9.00E+07"))] == ["90000001", "90000001", ""]


@pytest.mark.parametrize("write", [as_ris, as_bibtex, as_csv])
def test_what_is_written_reads_back(write):
    odd = Work(
        id="odd",
        title='=SUM(1) } 5% of "tea" & $x_1$ --- a~b \\ #2; -3 @misc{x, y=',
        authors=("Tea and Biscuits United",),
        doi="10.5555/a_b",
        pmid="90000002",
        pmcid="PMC9000002",
        abstract="Über β < 3",
        types=("Book Chapter", "Review"),
        keywords=("Tea, Green",),
    )
    assert read(write([WORK, odd])).works == (WORK, odd)


def test_written_keys_are_unique_and_formulas_are_guarded():
    works = [WORK, WORK, WORK.model_copy(update={"id": "90000001-2"}), Work(title="=1+1")]
    assert len({each.id for each in read(as_bibtex(works)).works}) == 4
    assert b",'=1+1," in as_csv(works)


# Any other file holds ten records, or as many as its name says.
PUBLIC = {
    **{"zotero_export": 1000, "pubmed_result2": 4, "cinahl": 9, "cochrane_endnote": 3},
    **{"openalex": 9, "pubmed.nbib": 50, "pubmed.ris": 50, "pubmed1": 2, "pubmed2": 2},
    **dict.fromkeys(("pubmed4", "pubmed5", "pubmed6", "pubmed7"), 1),
    **dict.fromkeys(("esearch1", "esearch2", "esearch3"), "only ids"),
    "pubmed3": "web page",
}


@needs_data
def test_every_public_export_gives_its_records_or_the_cause():
    paths = sorted((DATA / "literature" / "exports").glob("*/*"))
    assert paths
    for path in paths:
        batch, stem = read(path.read_bytes()), path.name.partition(".")[0]
        named = stem.rpartition("_")[2]
        expected = (
            PUBLIC.get(path.stem) or PUBLIC.get(stem) or (int(named) if named.isdigit() else 10)
        )
        if isinstance(expected, str):
            assert expected in batch.failure, path
        else:
            assert (len(batch.works), batch.refused, batch.failure) == (expected, (), None), path
            assert all(each.title for each in batch.works), path


@pytest.mark.parametrize("end", ["ER  - \n\n", ""])
@pytest.mark.parametrize("place", range(6))
def test_a_records_type_may_stand_anywhere(place, end):
    def record(name):
        lines = [f"ID  - {name}", f"AU  - {name}, A", f"AU  - {name}, B", f"TI  - On {name}"]
        lines.append("PY  - 2021")
        lines.insert(place, "TY  - JOUR")
        return "\n".join(lines) + f"\n{end}"

    batch = read("".join(map(record, ("Ash", "Elm", "Oak"))))
    assert (batch.read, batch.refused, batch.failure) == (3, (), None)
    assert [(e.id, e.title, len(e.authors), e.year) for e in batch.works] == [
        (name, f"On {name}", 2, 2021) for name in ("Ash", "Elm", "Oak")
    ]


def test_a_record_with_neither_type_nor_end_stays_apart_from_the_next():
    batch = read(f"TI  - Tides\nPY  - 1999\n{RIS}")
    assert [each.title for each in batch.works] == ["Tides", read(RIS).works[0].title]


@pytest.mark.parametrize(
    ("lines", "pmid"),
    [
        ("N1  - PMID: 33333333", "33333333"),
        ("N1  - Cited by 4\nN1  - Publisher: X\nPubMed ID: 33333333", "33333333"),
        ("U2  - PMID: 33333333.", "33333333"),
        ("AN  - 33333333\nDP  - NLM", "33333333"),
        ("AN  - 33333333\nDB  - Ovid MEDLINE(R)", "33333333"),
        ("AN  - 33333333\nDB  - MEDLINE\nDP  - EBSCOhost", "33333333"),
        ("AN  - 33333333\nDB  - CINAHL\nDP  - EBSCOhost", ""),
        ("AN  - 33333333\nDB  - Embase", ""),
        ("N1  - Comment in: J Ex. 2020;7:1. PMID: 33333333", ""),
    ],
)
def test_a_pmid_is_found_where_exports_put_it(lines, pmid):
    assert read(RIS.replace("ER  -", f"{lines}\nER  -")).works[0].pmid == pmid


@pytest.mark.parametrize(("source", "pmid"), [("PubMed", "33333333"), ("Embase", "")])
def test_a_bare_number_is_of_the_database_that_the_file_names(source, pmid):
    records = (RIS.replace("ER  -", f"{e}\nER  -") for e in (f"DB  - {source}", "AN  - 33333333"))
    assert read("".join(records)).works[1].pmid == pmid


@pytest.mark.parametrize(
    ("written", "title"),
    [
        (r"Mart\'{\i}n, \v{S}imek, {\O}deg{\aa}rd and Wei\ss", "Martín, Šimek, Ødegård and Weiß"),
        (r"p {\textless} 0.05 at 37\textdegree{}C, $\geq 5 \mu$g", "p < 0.05 at 37°C, ≥5 μg"),
        (r"TNF-\textalpha{} $\rightarrow$ 50% of R&D", "TNF-α → 50% of R&D"),
    ],
)
def test_latex_becomes_text(written, title):
    assert read(f"@article{{a, title={{{written}}}}}\n").works[0].title == title

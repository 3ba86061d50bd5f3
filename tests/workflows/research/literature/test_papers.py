import gzip
import io
from itertools import pairwise

import pytest
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from tests.support.data import DATA, needs_data
from vouchline_contracts.views.literature import Work
from vouchline_shared.errors import InputError
from vouchline_workflows.research.literature.papers import abstract_of, owner_of, read_paper
from vouchline_workflows.research.quotes import locate

TITLE = "Tea for the prevention of falls in older adults"
WORKS = [
    Work(id="coffee", title="Coffee and the risk of falls at home", doi="10.5555/coffee"),
    Work(id="tea", title=f"{TITLE}.", doi="10.5555/tea", pmid="123"),
]
BODY = """<body><sec><title>Results</title><sec><title>Falls</title>
<p>Falls were <italic>fewer</italic><table-wrap><label>Table 1</label><caption><p>By arm</p>
</caption><table><tr><th>Arm</th><th>Falls</th></tr><tr><td>Tea</td><td>12</td></tr></table>
</table-wrap> in 10<sup>3</sup>&nbsp;people.</p></sec></sec></body>"""
JATS = f"""<article><front><article-meta><article-id pub-id-type="doi">10.5555/TEA</article-id>
<title-group><article-title>{TITLE}</article-title></title-group>
<abstract><sec><title>Aim</title><p>To test tea.</p></sec></abstract></article-meta></front>{BODY}
<back><ref-list><ref><mixed-citation>Coffee</mixed-citation></ref></ref-list></back></article>"""


def pdf(*pages, password=None):
    writer = PdfWriter()
    names = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in names.items()})
    for text in pages:
        page = writer.add_blank_page(595, 842)
        page["/Resources"][NameObject("/Font")] = DictionaryObject({NameObject("/F"): font})
        stream = ContentStream(None, writer)
        lines = " ".join(f"({line}) Tj T*" for line in text.splitlines())
        stream.set_data(f"BT /F 10 Tf 12 TL 50 800 Td {lines} ET".encode())
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner")
    writer.write(content := io.BytesIO())
    return content.getvalue()


def place(paper, quote):
    assert paper.sections[0].start == 0 and paper.sections[-1].end == len(paper.text)
    assert all(one.end == other.start for one, other in pairwise(paper.sections))
    section = paper.section_at(locate(quote, paper.text)[0])
    return section.title, section.page


def test_jats():
    paper = read_paper("named.pdf", gzip.compress(JATS.encode()))
    assert (paper.doi, paper.title, paper.extent) == ("10.5555/tea", TITLE, "full_text")
    assert paper.text.endswith(
        "Results\n\nFalls\n\nFalls were fewer in 10³ people.\n\nTable 1 By arm\n\n"
        "Arm | Falls\nTea | 12"
    )
    assert place(paper, "To test tea") == ("Abstract / Aim", None)
    assert place(paper, "Tea | 12") == ("Results / Falls / Table 1", None)
    assert read_paper("a", JATS.replace(BODY, "").encode()).extent == "abstract_only"


def test_pdf():
    paper = read_paper(
        "a.pdf",
        pdf(
            "Tea for the prevention of falls\nin older adults\nTea Study Group\ndoi:10.5555/tea\n"
            "ABSTRACT\nBackground\nFalls are common.\nResults\nTea helped.\n1. Introduction\n"
            "Treatment is rare.\n2. Results\nThose who were given the treat-\nJ Examples 11",
            "ment fell less often than those who were not given it.\nTea 12 40\nWater 20 41\n"
            "References\n1. Coffee Group. doi:10.5555/coffee\nJ Examples 12",
            "2. Cocoa Group.\nTable 2. Harms by arm\nNone were seen.\nJ Examples 13",
            password="",
        ),
    )
    assert (paper.doi, paper.title) == ("10.5555/tea", TITLE)
    assert place(paper, "Tea helped") == ("Abstract / Results", 1)
    assert place(paper, "given the treatment fell less") == ("Results", 1)
    assert place(paper, "None were seen")[1] == 3
    assert "\nTea 12 40\nWater 20 41\n" in paper.text
    assert "Coffee" not in paper.text and "Cocoa" not in paper.text


def test_markdown():
    text = f"# {TITLE}\n\n## Results\n### Falls\nThey were\n**fewer**.\n\n## References\nCoffee\n"
    paper = read_paper("a.md", text.replace("\n", "\r\n").encode("utf-16"))
    assert paper.text == f"{TITLE}\n\nResults\n\nFalls\n\nThey were fewer."
    assert (paper.title, place(paper, "fewer")) == (TITLE, ("Results / Falls", None))


def test_a_numbered_chapter_ends_the_abstract():
    text = "--- \ntitle: Tea \n--- \nAbstract\nShort.\n2 Brewing tea\n2.1 Water\nIt was hot."
    paper = read_paper("a.txt", text.encode())
    assert (paper.title, place(paper, "It was hot")) == ("Tea", ("Brewing tea / Water", None))


def test_a_saved_abstract_is_no_full_text():
    text = f"{TITLE}\n\nAbstract\n\nBackground\nFalls are common.\n\nResults\nTea helped."
    assert read_paper("a.txt", text.encode()).extent == "abstract_only"


@pytest.mark.parametrize(
    "content, said",
    [
        (pdf("", ""), "is a scan"),
        (
            pdf("Downloaded by a library", "Downloaded by a library", "Downloaded by a library"),
            "scan",
        ),
        (pdf("Text", password="secret"), "password"),
        (pdf("Text")[:200], "damaged"),
        (b"<!DOCTYPE html><html><article>Sign in", "web page"),
        (JATS.encode()[:300], "cut off"),
        (gzip.compress(JATS.encode())[:50], "cut off"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]><article/>', "entities"),
        (b"<?xml version='1.0'?><other/>", "not an article"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "isn't a PDF"),
        (b" \n", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read(content, said):
    with pytest.raises(InputError, match=said):
        read_paper("a.pdf", content)


def test_an_abstracts_labels_become_sections():
    abstract = "AIM: To test tea. Main results: Falls fell (RR: 0.8). We had two aims: a and b."
    paper = abstract_of(Work(abstract=abstract))
    assert [each.title for each in paper.sections] == ["Abstract / Aim", "Abstract / Main results"]
    assert abstract_of(Work()) is None


@pytest.mark.parametrize(
    "name, text, owner",
    [
        ("a.txt", "Some journal\nhttps://doi.org/10.5555/tea\n\nText.", 1),
        ("a.txt", "Some journal\nTea for the Prevention of\nFalls in Older Adults\nA Group", 1),
        ("papers/10.5555_tea.txt", "Text.", 1),
        ("123.txt", "Text.", 1),
        ("coffee.txt.gz", "Text.", 0),
        ("a.txt", "A letter\n\nWe read the trial of tea (doi:10.5555/tea) with interest.", None),
        ("a.txt", f"Comment on:\n{TITLE}\ndoi:10.5555/letter", None),
        ("a.txt", f"Correction to: {TITLE}\nhttps://doi.org/10.5555/tea", None),
        ("a.txt", f'A letter\n\nIn "{TITLE}" they err.', None),
        ("a.txt", f"A letter\n\nText.\n\nReferences\n{TITLE}\ndoi:10.5555/tea", None),
        ("a.txt", f"{TITLE}\ndoi:10.5555/preprint", None),
    ],
)
def test_owner(name, text, owner):
    assert owner_of(read_paper(name, text.encode()), WORKS) == owner


@needs_data
def test_real_articles():
    paths = sorted((DATA / "literature/api/jats").iterdir())
    papers = [read_paper(path.name, path.read_bytes()) for path in paths]
    works = [Work(title=paper.title) for paper in papers]
    assert [owner_of(paper, works) for paper in papers] == [0, 1, 2, 3, 4]
    for paper in papers:
        assert paper.doi and paper.extent == "full_text" and len(paper.text) > 10_000
        assert place(paper, paper.title) == ("Title", None)
        assert paper.sections[1].title.startswith("Abstract")
        assert "\n\n\n" not in paper.text and "\\documentclass" not in paper.text

import io
import json
import zipfile
from functools import partial

import pytest

from tests.clinical.sources.conftest import FakeTime
from tests.support.environment import configured
from tests.support.literature_server import (
    LiteratureServer,
    crossref_record,
    skip_loading_authorities,
)
from vouchline_contracts.views.literature import Work
from vouchline_services.cli.output import set_json
from vouchline_shared.errors import InputError
from vouchline_workflows.research.commands.literature.drafts import read_draft
from vouchline_workflows.research.commands.literature.verify import verify
from vouchline_workflows.research.literature.bibliography import Notice
from vouchline_workflows.research.literature.databases import Databases

TEA = Work(id="tea", title="Tea and falls", authors=("Examplar, A",), year=2020, doi="10.5555/tea")
COCOA = Work(
    id="cocoa",
    title="Cocoa and sleep",
    authors=("Müsterling, B", "Fictor, C"),
    year=2019,
    doi="10.5555/cocoa",
    abstract="RESULTS: Sleep was longer with cocoa.",
)
JATS = b"""<article><front/><body><sec><title>Results</title>
<p>Tea did not, in our hands, reduce falls by 30% [4] in winter.</p></sec></body></article>"""
QUOTE = "reduce falls by 30%"


@pytest.fixture
def server(monkeypatch):
    skip_loading_authorities(monkeypatch)
    with LiteratureServer([TEA, COCOA]).running() as running:
        running.full_texts[TEA.doi] = JATS
        connect = partial(
            configured, running.settings(), Databases.from_environment, clock=FakeTime().clock
        )
        monkeypatch.setattr(Databases, "from_environment", connect)
        yield running


@pytest.fixture
def run(server, tmp_path, capsys):
    def verified(draft, works=(TEA, COCOA), **more):
        entries = (
            f"@article{{{w.id}, title={{{w.title}}}, author={{{' and '.join(w.authors)}}},\n"
            f"year={w.year}, doi={{{w.doi}}}, abstract={{{w.abstract}}}}}\n"
            for w in works
        )
        (tmp_path / "refs.bib").write_text("".join(entries))
        (tmp_path / "draft").write_bytes(draft if isinstance(draft, bytes) else draft.encode())
        set_json(as_json := more.pop("json", True))
        verify(tmp_path / "draft", bibliography=[tmp_path / "refs.bib"], **more)
        printed = capsys.readouterr().out
        return json.loads(printed) if as_json else printed

    return verified


def word(*paragraphs):
    body = "".join(f"<w:p>{each}</w:p>" for each in paragraphs)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="w">{body}</w:document>')
    return content.getvalue()


def outcomes(report):
    return [each["outcome"] for each in report["quotations"]]


RAISED = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>{}</w:t></w:r>'


@pytest.mark.parametrize(
    "draft",
    [
        f'It may not "{QUOTE}" [see @tea, p. 3]. @cocoa agrees. Write to a@example.org.',
        "It may not ``reduce falls by 30\\%''~\\citep[p.~3]{tea}. \\citet{cocoa}. % \\cite{x}",
        f"It may not “{QUOTE}.” [1] Others agree [1-2], with 95% CI [3, 9].",
        f'It may not "{QUOTE}" [2]. So [1].\n\nReferences\n1. Cocoa and\nsleep.\n2. Tea and falls.',
        f"Examplar (2020) denied that it would ‘{QUOTE}’, unlike Musterling and Fictor (2019).",
        f'In trials (March 2018) it didn\'t "{QUOTE}" (Examplar, 2020; Müsterling & Fictor 2019).',
        f'Not "{QUOTE}" (https://doi.org/10.5555/tea). See doi:10.5555/cocoa.',
        f"As @cocoa knew, and @tea wrote:\n\n> {QUOTE}\n> in winter.",
        word(
            f"<w:r><w:t>In kg/m</w:t></w:r>{RAISED.format(3)}<w:r><w:t>, not “{QUOTE}”</w:t></w:r>"
            f"{RAISED.format('1,')}{RAISED.format(2)}<w:r><w:delText>[7]</w:delText></w:r>"
        ),
    ],
    ids=[
        "pandoc",
        "latex",
        "numbers",
        "listed",
        "narrative",
        "parentheses",
        "dois",
        "block",
        "word",
    ],
)
def test_a_sound_draft_in_each_style(run, draft):
    report = run(draft)
    assert [(e["outcome"], e["section"]) for e in report["quotations"]] == [("found", "Results")]
    assert report["ok"], report


def test_faults_are_reported(run, server):
    server.notices[TEA.doi] = [Notice(kind="retraction", date="2021")]
    wrong = COCOA.model_copy(update={"title": "Cocoa and memory"})
    draft = 'A claim.\nIt did "reduce falls by 40%" [@tea]. Also [@gone].'
    report = run(draft, [TEA, wrong])
    assert [(e["identity"], e["standing"]) for e in report["references"]] == [
        ("matches", "retracted"),
        ("differs", "unknown"),
    ]
    assert [(e["citation"], e["where"]) for e in report["without_entry"]] == [("gone", "line 2")]
    assert (report["never_cited"], outcomes(report)) == (["cocoa"], ["not_found"])
    assert not report["ok"]
    assert "Confirmed 0 of 2 references" in run(draft, [TEA, wrong], json=False)


def test_an_abstract_can_confirm_but_not_refute(run):
    report = run(f'"Sleep was longer" [@cocoa]. Not "{QUOTE}" [@cocoa], unlike [@tea].')
    assert outcomes(report) == ["found", "unknown"] and not report["ok"]


def test_an_omission_shows_the_sources_words(run):
    report = run('"[T]ea did … reduce falls" [@tea]. "In winter … tea did" [@tea].')
    assert outcomes(report) == ["unknown", "not_found"]
    assert "Tea did not, in our hands, reduce falls" in report["quotations"][0]["message"]


@pytest.mark.parametrize(
    ("quote", "is_fair"),
    [
        ("Tea did not … reduce falls", True),
        ("[It] did not, in our hands, reduce falls [sic] by 30%", True),
        ("Tea did [not] … reduce falls", True),
        ("Tea … reduce falls by 30%", False),
        ("in our hands, [never] reduce falls", False),
        ("in our hands, [increase] falls by 30%", False),
        ("[increase] falls by 30%", False),
        ("in our hands, reduce falls by [90%]", False),
    ],
)
def test_a_change_that_may_mislead_is_not_confirmed(run, quote, is_fair):
    report = run(f'"{quote}" [@tea].', [TEA])
    assert (outcomes(report), report["ok"]) == (["found" if is_fair else "unknown"], is_fair)


def test_a_quotation_with_no_citation_beside_it_is_listed(run):
    draft = 'There was a trial [@tea]. It found that "tea cures all ills".'
    assert run(draft, [TEA])["unchecked"] == ['"tea cures all ills", in line 1']
    assert "1 quotation with no citation" in run(draft, [TEA], json=False)


def test_an_outage_is_unknown(run, server):
    server.fail("/", 503)
    report = run(f'"{QUOTE}" [@tea; @cocoa]')
    assert outcomes(report) == ["unknown"] and not report["ok"]
    assert {each["standing"] for each in report["references"]} == {"unknown"}


def test_offline_with_saved_replies_and_texts(run, server, tmp_path):
    (texts := tmp_path / "texts").mkdir()
    (texts / "tea.xml").write_bytes(JATS)
    (texts / "page.pdf").write_text("<html>Sign in")
    (saved := tmp_path / "saved.json").write_text(json.dumps([crossref_record(TEA)]))
    report = run(f'"{QUOTE}" [@tea]', [TEA], offline=True, texts=[texts], lookups=[saved])
    assert report["ok"] and "web page" in report["notes"][0] and not server.requests


def test_a_bare_doi_needs_no_entry(run):
    report = run("See [@tea] and 10.5555/invented.", [TEA])
    assert [each["identity"] for each in report["references"]] == ["matches", "not_found"]


def test_two_entries_for_one_citation(run):
    twin = TEA.model_copy(update={"id": "twin", "title": "A second tea trial"})
    assert "tea, twin" in run("(Examplar 2020)", [TEA, twin])["without_entry"][0]["message"]
    assert run("(Examplar 2020a)", [TEA, twin])["never_cited"] == ["tea"]


def test_a_draft_without_citations_is_not_ok(run):
    assert "No citation" in run("Only `@code` here.")["problems"][0]


# Named, since an archive's bytes hold the time and parallel workers must agree on ids.
@pytest.mark.parametrize(
    "content", [b"", b"%PDF-1.4", word("")[:40]], ids=["empty", "cut PDF", "cut Word file"]
)
def test_a_draft_that_cannot_be_read(content):
    with pytest.raises(InputError, match="^draft "):
        read_draft("draft", content)


@pytest.mark.parametrize("name", ["Tea Study Group B", "TEA 2019 Collaborators", "Examplar A."])
def test_an_author_with_a_letter_or_a_number(name):
    draft = read_draft("draft", f'"{QUOTE}" ({name}, 2020). See (Table B, 2018).'.encode())
    assert [*map(str, draft.citations)] == [f"{name} 2020"] and draft.quotations


def test_a_reference_with_only_a_pmid_is_found_retracted(tmp_path, capsys):
    (tmp_path / "draft.md").write_text("Tea helps [@tea].")
    (tmp_path / "refs.bib").write_text("@article{tea, title={Tea and falls}, pmid={123}}")
    (tmp_path / "watch.csv").write_text(
        "OriginalPaperDOI,OriginalPaperPubMedID,RetractionNature\nunavailable,123,Retraction\n"
    )
    files = {"bibliography": [tmp_path / "refs.bib"], "lookups": [tmp_path / "watch.csv"]}
    set_json(True)
    verify(tmp_path / "draft.md", **files, offline=True)
    assert json.loads(capsys.readouterr().out)["references"][0]["standing"] == "retracted"

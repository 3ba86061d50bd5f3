import gzip
import json

import pytest

from tests.support.data import DATA, needs_data
from tests.support.literature_server import crossref_record
from vouchline_contracts.views.literature import Work
from vouchline_shared.errors import InputError
from vouchline_workflows.research.literature.bibliography import Lookup, Notice
from vouchline_workflows.research.literature.citations import check_citation
from vouchline_workflows.research.literature.saved_lookups import SavedLookups

DOI = "10.5555/tea"
TITLE = "β-Tea for hypertension in men with type 2 diabetes: a randomised trial"
WORK = Work(title=TITLE, authors=("van Müsterling, Ada", "Tea Study Group"), year=2020, doi=DOI)
RETRACTION = Notice(kind="retraction", doi="10.5555/notice", date="2021-03-04")
WATCH = "Title,Author,RetractionDate,RetractionDOI,OriginalPaperDOI,RetractionNature\n"


def found(work=WORK, *notices):
    return Lookup(doi=DOI, outcome="found", work=work, notices=notices, notices_known=True)


def changed(**fields):
    return WORK.model_copy(update=fields)


def saved(*contents):
    texts = (each if isinstance(each, str) else json.dumps(each) for each in contents)
    return SavedLookups([("saved", text.encode()) for text in texts])


@pytest.mark.parametrize(
    "fields",
    [
        {"title": TITLE.upper() + "."},
        {"title": "Beta-<i>tea</i> for hypertension in men with type 2 diabetes"},
        {"title": TITLE.replace("randomised", "randomized")},
        {"authors": ("Muesterling, A",)},
        {"authors": ("Ada, Musterling",)},
        {"authors": ("The Tea Study Group",)},
        {"year": 2021},
    ],
)
def test_spelling_is_tolerated(fields):
    check = check_citation(changed(**fields), found())
    assert (check.identity, check.standing) == ("matches", "clean")


@pytest.mark.parametrize(
    "fields, named",
    [
        ({"title": TITLE.replace("men", "women")}, "title"),
        ({"title": TITLE.replace("2", "1")}, "title"),
        ({"title": TITLE.replace("hyper", "hypo")}, "title"),
        ({"title": TITLE.replace("a randomised trial", "a cohort study")}, "title"),
        ({"title": f"Correction: {TITLE}"}, "title"),
        ({"authors": ("van Examplar, Ada",)}, "first author"),
        ({"authors": ("Coffee Study Group",)}, "first author"),
        ({"year": 2017}, "year"),
    ],
)
def test_another_paper_differs(fields, named):
    check = check_citation(changed(**fields), found())
    assert check.identity == "differs" and f"has the {named}" in check.message
    assert check.standing == ("unknown" if named == "title" else "clean")


def test_what_was_not_compared_is_said():
    check = check_citation(Work(doi=DOI, year=2020), found())
    assert "The citation has no title or first author to compare." in check.message
    assert check_citation(WORK, found(Work(doi=DOI))).identity == "unknown"


@pytest.mark.parametrize(
    "cited, lookup, identity",
    [
        (changed(doi=""), None, "no_doi"),
        (WORK, None, "unknown"),
        (WORK, Lookup(doi=DOI, outcome="unknown"), "unknown"),
        (WORK, Lookup(doi=DOI, outcome="not_found"), "not_found"),
        (WORK, Lookup(doi=DOI, outcome="found", work=WORK), "matches"),
    ],
)
def test_silence_is_never_clean(cited, lookup, identity):
    check = check_citation(cited, lookup)
    assert (check.identity, check.standing) == (identity, "unknown")


def test_the_gravest_notice_decides():
    notices = [Notice(kind="correction"), Notice(kind="concern"), RETRACTION]
    standings = [check_citation(WORK, found(WORK, *notices[:n])).standing for n in (1, 2, 3)]
    assert standings == ["corrected", "concern", "retracted"]


def test_a_record_can_say_that_it_is_retracted():
    check = check_citation(WORK, found(changed(title=f"RETRACTED: {TITLE}")))
    assert (check.identity, check.standing) == ("matches", "retracted")
    assert check_citation(changed(types=("Retracted Publication",)), None).standing == "retracted"
    assert check_citation(changed(title="Retracted papers: a survey"), None).standing == "unknown"


def test_a_notice_retracts_its_paper_and_not_itself():
    notice = changed(doi=RETRACTION.doi, title=f"Retracted: {TITLE}")
    lookups = saved(crossref_record(notice) | {"update-to": [{"type": "retraction", "DOI": DOI}]})
    assert check_citation(notice, lookups.look_up(Work(doi=notice.doi))).standing == "clean"
    assert check_citation(WORK, lookups.look_up(Work(doi=DOI))).standing == "retracted"


def test_a_paper_withdrawn_in_place():
    record = crossref_record(WORK) | {"update-to": [{"type": "withdrawal", "DOI": DOI}]}
    assert check_citation(WORK, saved(record).look_up(Work(doi=DOI))).standing == "retracted"


def test_every_shape_of_saved_reply():
    record = crossref_record(WORK, [RETRACTION])
    reply = {"message": record}
    lines = f"{json.dumps(reply)}\n{json.dumps(record)}\n"
    for content in (record, reply, [reply], {"message": {"items": [record]}}, lines):
        lookup = saved(content).look_up(Work(doi=DOI.upper()))
        assert (lookup.notices, lookup.notices_known) == ((RETRACTION,), True)


def test_a_reinstatement_lifts_only_what_came_before():
    rows = WATCH + f"T,A B,3/4/2021 0:00,,{DOI},Retraction\nT,A B,1/2/2022,,{DOI},Reinstatement\n"
    assert saved(rows).look_up(Work(doi=DOI), found(WORK, RETRACTION)).notices == ()
    again = saved(f"{rows}T,A B,12/1/2022,,{DOI},Retraction\n").look_up(Work(doi=DOI), found())
    assert (again.work, [each.date for each in again.notices]) == (WORK, ["2022-12-01"])


def test_absence_from_saved_files_says_nothing():
    assert saved(WATCH).look_up(Work(doi=DOI)).outcome == "unknown"
    assert saved(WATCH).look_up(Work(doi=DOI), found()) == found()


@pytest.mark.parametrize("content", ["", "Resource not found.", '{"a": 1}', '{"DOI', f"{WATCH}T,A"])
def test_a_file_of_another_kind_is_named(content):
    with pytest.raises(InputError, match="^saved "):
        saved(content)


@needs_data
def test_a_retraction_that_select_hides():
    folder, doi = DATA / "literature/api/crossref", "10.1155/2022/8341966"
    cut = ("cut", (folder / "retracted_but_select_hides_it.json").read_bytes())
    watch = ("watch", gzip.compress((folder / "retraction_watch_sample.csv").read_bytes()))
    assert (
        check_citation(Work(doi=doi), SavedLookups([cut]).look_up(Work(doi=doi))).standing
        == "unknown"
    )
    check = check_citation(Work(doi=doi), SavedLookups([cut, watch]).look_up(Work(doi=doi)))
    assert check.standing == "retracted" and "2023-09-27" in check.message


@needs_data
def test_recorded_whole_records_have_known_notices():
    reply = (DATA / "literature/api/crossref/work_3.json").read_bytes()
    assert (
        SavedLookups([("w", reply)]).look_up(Work(doi="10.1016/j.addr.2015.01.008")).notices_known
    )


LISTED = "Title,OriginalPaperDOI,OriginalPaperPubMedID,RetractionNature\n"
RETRACTED_IN_PUBMED = "PMID- 123\nTI  - Tea\nPT  - Retracted Publication\nPMC - PMC77\n\n"


@pytest.mark.parametrize(
    ("cited", "listing", "standing"),
    [
        ({"pmid": "123"}, f"{LISTED}Tea,{DOI},123.0,Retraction", "retracted"),
        ({"pmid": "123"}, f"{LISTED}Tea,unavailable,123,Retraction", "retracted"),
        ({"pmid": "123", "doi": DOI}, f"{LISTED}Tea,,123,Expression of concern", "concern"),
        ({"pmcid": "PMC77"}, "OriginalPaperPMCID,RetractionNature\npmc77,Retraction", "retracted"),
        ({"pmcid": "PMC77"}, RETRACTED_IN_PUBMED, "retracted"),
        ({"pmid": "77"}, RETRACTED_IN_PUBMED, "unknown"),
        ({}, f"{LISTED}Tea,unavailable,0,Retraction", "unknown"),
    ],
)
def test_a_notice_is_matched_by_any_identifier(cited, listing, standing):
    work = Work(title="Tea", **cited)
    assert check_citation(work, saved(listing).look_up(work)).standing == standing


def test_a_clean_doi_does_not_hide_a_retraction_listed_by_pmid():
    work = WORK.model_copy(update={"pmid": "123"})
    lookup = saved(f"{LISTED}T,,123,Retraction").look_up(work, found())
    assert check_citation(work, lookup).standing == "retracted"

"""What is merged, what is left to a person, and what stays apart."""

from itertools import permutations

import pytest

from tests.benchmarks.literature_records import duplicates
from tests.support.data import needs_data
from vouchline_contracts.views.literature import Work
from vouchline_workflows.research.literature.duplicates import (
    Duplicates,
    Pair,
    duplicates_in,
    unique_works,
)

TITLE = "Green tea for preventing falls in older women: a randomised trial"
PAPER = Work(
    title=TITLE,
    authors=("Testwood, Ann", "Möckler, Cy"),
    year=2020,
    journal="Journal of Invented Medicine",
    volume="7",
    issue="2",
    pages="110-119",
)
UNPLACED = {"volume": "", "issue": "", "pages": ""}


def like(**changes):
    return PAPER.model_copy(update=changes)


def outcome(*works):
    found = duplicates_in(works)
    return "merged" if found.merges else "doubtful" if found.doubtful else "apart"


@pytest.mark.parametrize(
    "changes",
    [
        {"id": "another"},
        {"title": f"{TITLE.upper()}.", "journal": "J Inv Med", "pages": "110-9"},
        {
            "title": TITLE.replace("randomised", "randomized"),
            "authors": ("Testwood, A", "Mockler, C"),
        },
        {"title": f"[{TITLE}]. [Review] [20 refs]"},
        {"title": f"{TITLE}.[Erratum appears in J Inv Med. 2020;7(3):200]"},
        {"title": f"RETRACTED: {TITLE}"},
        {"title": TITLE[:40]},
        {"authors": ()},
        {"pages": "Suppl-9"},
        {"year": 2019, **UNPLACED},
    ],
)
def test_one_publication_as_databases_write_it(changes):
    assert outcome(PAPER, like(**changes)) == "merged"


@pytest.mark.parametrize(
    "changes",
    [
        {"title": f"Erratum: {TITLE}"},
        {"title": f"Correction to: {TITLE}", **UNPLACED},
        {"title": f"{TITLE} (vol 7, pg 110, 2020)", **UNPLACED},
        {"title": f"{TITLE} - Authors' reply"},
        {"title": f"Re: {TITLE}", **UNPLACED},
        {"title": f"{TITLE}. Part II", "pages": "120-129"},
        {"title": TITLE.replace("women", "men"), **UNPLACED},
        {"title": f"{TITLE} protocol", **UNPLACED},
        {"types": ("Conference Abstract",), **UNPLACED},
        {"issue": "", "pages": "S12"},
        {"journal": "medRxiv", **UNPLACED},
        {"journal": "", "doi": "10.1101/2020.01.01.000001", **UNPLACED},
        {"journal": "Tea Research", "volume": "31", "pages": "5-9"},
        {"authors": ("Fakeham, Di",), "pages": "119"},
        {"year": 2024, **UNPLACED},
    ],
)
def test_related_publications_are_not_merged(changes):
    assert outcome(PAPER, like(**changes)) != "merged"


def test_parts_and_abstracts_on_one_page_are_not_merged():
    assert outcome(like(title=f"{TITLE}, part I"), like(title=f"{TITLE}, part II")) != "merged"
    other = like(title=TITLE.replace("women", "men"), pages="S12")
    assert outcome(like(pages="S12"), other) == "doubtful"


def test_a_title_may_start_like_a_notice():
    title = "Response to green tea in older women who have fallen"
    assert outcome(like(title=title), like(title=f"{title}.", **UNPLACED)) == "merged"


def test_chapters_that_share_a_doi_are_doubtful():
    chapters = [Work(title=each, doi="10.5555/book", year=2020) for each in ("Brewing", "Pouring")]
    why = "Same DOI and year, but different title."
    assert duplicates_in(chapters) == Duplicates([], [Pair(0, 1, why)])


def test_different_dois_are_doubtful_at_most():
    assert outcome(like(doi="10.5555/a"), like(doi="10.5555/b")) == "doubtful"


def test_a_common_title_is_not_enough():
    editorials = [Work(id=each, title="Editorial", year=2020) for each in "ab"]
    assert outcome(*editorials) == "apart"


def test_the_fullest_record_is_kept_and_gains_what_it_lacks():
    works = [like(pmid="90000001"), PAPER, like(abstract="Fewer fell."), PAPER]
    found = duplicates_in(works)
    assert [(each.kept, each.other) for each in found.merges] == [(2, 0), (2, 1), (2, 3)]
    assert found.merges[0].why == "Same title, authors, year, journal, volume, issue and pages."
    assert unique_works(works, found.merges) == [like(pmid="90000001", abstract="Fewer fell.")]


@pytest.mark.parametrize(
    "works", [*permutations([like(doi="10.5555/a"), PAPER, like(doi="10.5555/b")])]
)
def test_a_chain_does_not_join_records_that_contradict(works):
    found = duplicates_in(works)
    [merge], [doubt] = found.merges, found.doubtful
    assert works[merge.other] == PAPER
    assert merge.other not in (doubt.kept, doubt.other)


def test_many_chapters_of_one_book_give_few_doubts():
    chapters = [Work(title=f"Tea number {each}", doi="10.5555/book") for each in range(60)]
    found = duplicates_in(chapters)
    assert (found.merges, len(found.doubtful)) == ([], 59)


@needs_data
def test_level_with_bib_dedupe_on_the_labelled_sets():
    for name, figures in duplicates().items():
        if "bib_dedupe" in figures:
            assert figures["sensitivity"] >= figures["bib_dedupe"]["sensitivity"], name
            assert figures["false_merges"] <= 1, name

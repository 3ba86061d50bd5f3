import pytest

from vouchline_contracts.views.literature import Concept
from vouchline_shared.errors import InputError
from vouchline_workflows.research.literature.queries import query_for

CONCEPTS = [
    Concept(name="people", terms=("older adult*", "Elderly")),
    Concept(name="outcome", terms=("fall*",)),
]
NO_LIMITS = {"first_year": None, "last_year": None, "languages": (), "types": ()}
LIMITS = {
    "first_year": 2010,
    "last_year": 2020,
    "languages": ("English", "german"),
    "types": ("randomized controlled trial",),
}


def test_pubmed():
    assert query_for("pubmed", CONCEPTS, **LIMITS).text == (
        '("older adult*"[tiab] OR "elderly"[tiab]) AND ("fall*"[tiab]) AND 2010:2020[dp]'
        ' AND ("english"[la] OR "german"[la]) AND ("randomized controlled trial"[pt])'
    )


def test_europe_pmc_truncates_outside_quotes():
    query = query_for("europepmc", CONCEPTS, **LIMITS)
    assert query.text == (
        '((TITLE_ABS:"older" AND TITLE_ABS:adult*) OR TITLE_ABS:"elderly") AND (TITLE_ABS:fall*)'
        ' AND PUB_YEAR:[2010 TO 2020] AND (LANG:"eng" OR LANG:"ger")'
        ' AND (PUB_TYPE:"randomized controlled trial")'
    )
    assert "older adult*" in query.notes[0]


def test_openalex_says_what_it_leaves_out():
    query = query_for("openalex", CONCEPTS, **LIMITS)
    assert query.text == '("older adult" OR "elderly") AND ("fall")'
    assert query.parameters == {
        "filter": "from_publication_date:2010-01-01,to_publication_date:2020-12-31,language:en|de"
    }
    assert "truncate" in query.notes[0] and "randomized controlled trial" in query.notes[1]


def test_crossref_has_only_words():
    query = query_for("crossref", CONCEPTS, **LIMITS)
    assert query.text == "older adult elderly fall"
    assert query.parameters == {"filter": "from-pub-date:2010,until-pub-date:2020"}
    assert len(query.notes) == 3


def test_a_limit_is_dropped_whole_if_one_alternative_has_no_filter():
    query = query_for("openalex", CONCEPTS[1:], **NO_LIMITS | {"languages": ("english", "elvish")})
    assert not query.parameters and "elvish" in query.notes[-1]


@pytest.mark.parametrize("database", ["pubmed", "europepmc", "openalex", "crossref"])
def test_syntax_in_a_term_is_only_words(database):
    def text(term):
        return query_for(database, [Concept(name="c", terms=(term,))], **NO_LIMITS).text

    assert text('a") NOT (b[mh], c|d: \\ -e *') == text("a not b mh c d e")


def test_own_text_stays_within_the_limits():
    query = query_for("pubmed", [], **NO_LIMITS | {"first_year": 2010}, own="a[mh] OR\nb")
    assert query.text == "(a[mh] OR b) AND 2010:3000[dp]"


def test_a_short_stem_is_noted():
    assert "ag*" in query_for("pubmed", [Concept(name="c", terms=("ag*",))], **NO_LIMITS).notes[0]


@pytest.mark.parametrize("concepts", [[], [Concept(name="empty", terms=('"*"',))]])
def test_nothing_to_search_for(concepts):
    with pytest.raises(InputError):
        query_for("pubmed", concepts, **NO_LIMITS)

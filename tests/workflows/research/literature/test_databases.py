import asyncio
import gzip
import json
import logging
import re
from contextlib import AsyncExitStack, aclosing

import pytest

from tests.clinical.sources.conftest import FakeTime
from tests.support.data import DATA, needs_data
from tests.support.environment import configured
from tests.support.literature_server import KEY, LiteratureServer, skip_loading_authorities
from tests.support.loopback import Reply
from vouchline_contracts.views.literature import Query, Work
from vouchline_shared.errors import VouchlineError
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_workflows.research.literature.bibliography import Notice
from vouchline_workflows.research.literature.databases import Databases, pubmed

WORKS = [
    Work(
        title=f"Tea & falls, part {number}",
        authors=("Examplar, Ada", "Tea Study Group"),
        year=2020,
        journal="Journal of Examples",
        doi=f"10.5555/tea.{number}",
        abstract="Falls were fewer (p<0.05).",
    )
    for number in range(5)
]
DOI = WORKS[0].doi
PAGED = ["europepmc", "crossref", "openalex"]
ALL = ["pubmed", *PAGED]
JATS = b"<article><front/><body><p>Text.</p></body></article>"


@pytest.fixture
def server(monkeypatch):
    skip_loading_authorities(monkeypatch)
    with LiteratureServer(WORKS).running() as running:
        running.page_size = 2
        yield running


@pytest.fixture
def time():
    return FakeTime()


@pytest.fixture
async def connect(server, time):
    async with AsyncExitStack() as stack:

        async def connected(**settings):
            made = configured(
                server.settings() | settings, Databases.from_environment, clock=time.clock
            )
            return await stack.enter_async_context(aclosing(made))

        yield connected


@pytest.fixture
async def databases(connect):
    return await connect()


def query(database):
    return Query(database=database, text="tea")


def recorded(path):
    content = (DATA / "literature" / path).read_bytes()
    return gzip.decompress(content) if path.endswith(".gz") else content


@pytest.mark.parametrize("database", ALL)
async def test_a_search_gives_every_record_and_no_key(databases, database, caplog):
    caplog.set_level(logging.DEBUG)
    counts = []
    batch = await databases.search(query(database), 5, counts.append)
    assert (batch.source, batch.reported, batch.read, batch.failure) == (database, 5, 5, None)
    assert [w.model_copy(update={"id": "", "pmid": "", "types": ()}) for w in batch.works] == WORKS
    assert counts[-1] == 5 and batch.searched_at
    assert KEY not in batch.model_dump_json() + caplog.text


@pytest.mark.parametrize("database", ALL)
async def test_no_hits_is_no_failure(databases, server, database):
    server.works = []
    batch = await databases.search(query(database), 5)
    assert (batch.reported, batch.failure) == (0, None)


@pytest.mark.parametrize("database", ALL)
async def test_too_many_hits_fetch_nothing_further(databases, server, database):
    batch = await databases.search(query(database), 4)
    assert "5 hits, more than the limit of 4" in batch.failure
    assert (batch.reported, batch.works, len(server.requests)) == (5, (), 1)


@pytest.mark.parametrize("database", PAGED)
async def test_a_repeated_record_does_not_hide_a_missing_one(databases, server, database):
    server.works = [*WORKS[:4], WORKS[0]]
    assert "5 hits but gave 4" in (await databases.search(query(database), 9)).failure


@pytest.mark.parametrize("database", PAGED)
async def test_a_repeated_page_ends_the_search(databases, server, database):
    first = []
    server.fail(database, lambda usual: (first.append(usual), first[0])[1])
    assert "gave 2" in (await databases.search(query(database), 9)).failure
    assert len(server.requests) == 2


@pytest.mark.parametrize("database", ALL)
@pytest.mark.parametrize("fault", [503, Reply(body=b"<html>Sign in</html>")])
async def test_a_passing_fault_is_raised(databases, server, database, fault):
    server.fail(database, fault, after=1)
    with pytest.raises(SourceUnavailable) as raised:
        await databases.search(query(database), 9)
    assert raised.value.retryable


@pytest.mark.parametrize(
    "database, key",
    [("pubmed", "wrong"), ("crossref", "wrong"), ("openalex", "wrong"), ("openalex", "")],
)
async def test_a_bad_key_is_named_but_not_shown(connect, database, key):
    setting = f"VOUCHLINE_{database.upper()}_KEY"
    batch = await (await connect(**{setting: key})).search(query(database), 9)
    assert setting in batch.failure and "wrong" not in batch.model_dump_json()


async def test_openalex_is_asked_more_slowly_after_a_403(databases, server, time):
    server.openalex_too_fast = 2
    batch = await databases.search(query("openalex"), 9)
    assert (batch.read, batch.failure) == (5, None) and max(time.waits) >= 1
    server.openalex_too_fast = 9
    with pytest.raises(SourceUnavailable, match="too_fast") as raised:
        await databases.search(query("openalex"), 9)
    assert raised.value.retryable


async def test_a_key_that_fits_no_header_is_refused(connect):
    with pytest.raises(VouchlineError, match="VOUCHLINE_OPENALEX_KEY may hold only"):
        await connect(VOUCHLINE_OPENALEX_KEY="two\nlines")


async def test_pubmed_without_a_key_is_asked_less_often(connect, time):
    await (await connect(VOUCHLINE_PUBMED_KEY="")).search(query("pubmed"), 9)
    assert time.waits and min(time.waits) > 1 / 3


async def test_pubmed_is_split_by_date(databases, server, monkeypatch):
    server.most_ids = 2
    monkeypatch.setattr(pubmed, "MOST_IDS", 2)
    batch = await databases.search(query("pubmed"), 9)
    assert (len(batch.works), batch.failure) == (5, None)


async def test_pubmed_warnings_are_kept(databases, server):
    warning = b"<ErrorList><PhraseNotFound>teaa</PhraseNotFound></ErrorList><IdList>"
    server.fail("esearch", lambda usual: Reply(body=usual.body.replace(b"<IdList>", warning)))
    assert (await databases.search(query("pubmed"), 9)).query == "tea\nPubMed didn't find: teaa"


async def test_records_that_pubmed_withholds_are_missed(databases, server):
    server.fail("efetch", Reply(body=b"<PubmedArticleSet></PubmedArticleSet>"))
    assert "5 hits but gave 0" in (await databases.search(query("pubmed"), 9)).failure


async def test_notices_are_told_apart(databases, server):
    kinds = ("retraction", "concern", "correction")
    notices = tuple(Notice(kind=kind, doi=f"10.5555/{kind}", date="2021-02-03") for kind in kinds)
    server.notices[DOI] = notices
    lookup = await databases.look_up(f"https://doi.org/{DOI.upper()}")
    assert (lookup.outcome, lookup.notices, lookup.notices_known) == ("found", notices, True)
    assert "select" not in server.requests[0].query


async def test_a_doi_of_another_agency_is_not_unregistered(databases, connect, server):
    server.agencies[DOI] = "DataCite"
    lookup = await databases.look_up(DOI)
    assert (lookup.outcome, lookup.source, lookup.notices_known) == ("found", "OpenAlex", False)
    lookup = await (await connect(VOUCHLINE_OPENALEX_KEY="")).look_up(DOI)
    assert lookup.outcome == "unknown" and "DataCite" in lookup.source
    assert (await databases.look_up("10.5555/none")).outcome == "not_found"


@pytest.mark.parametrize("fault", [500, 403, "cut", Reply(body=b"<html>"), Reply(body={"a": 1})])
async def test_a_failed_look_up_is_unknown(databases, server, fault):
    server.fail("crossref", fault)
    lookup = await databases.look_up(DOI)
    assert (lookup.outcome, lookup.notices_known) == ("unknown", False) and lookup.source


async def test_look_ups_pause_after_failures(databases, server, time):
    server.fail("crossref", "drop")
    lookups = await asyncio.gather(*(databases.look_up(DOI) for _ in range(200)))
    assert {each.outcome for each in lookups} == {"unknown"} and len(server.requests) == 6
    server.heal()
    time.seconds += 61
    assert (await databases.look_up(DOI)).outcome == "found"


async def test_full_text(databases, server):
    server.full_texts[DOI] = JATS
    address, content = await databases.full_text(WORKS[0])
    assert content == JATS and address.endswith("/fullTextXML")
    assert await databases.full_text(Work(pmid="90000000")) == (address, content)
    assert await databases.full_text(WORKS[1]) is None
    assert await databases.full_text(Work(pmcid="PMC1")) is None
    server.fail("fullTextXML", Reply(body=b"<html><article>Sign in</article></html>"))
    with pytest.raises(SourceUnavailable):
        await databases.full_text(WORKS[0])


@needs_data
@pytest.mark.parametrize(
    "database, path, reported, read",
    [
        ("europepmc", "search_cancer_core.json.gz", 5_059_039, 25),
        ("europepmc", "search_no_results.json", 0, 0),
        ("crossref", "cursor_page1.json", 454, 20),
        ("crossref", "search.json.gz", 1253, 20),
        ("openalex", "search.json", 2, 2),
    ],
)
async def test_recorded_searches(databases, server, database, path, reported, read):
    server.fail(database, Reply(body=recorded(f"api/{database}/{path}")))
    batch = await databases.search(query(database), 10**7)
    assert (batch.reported, len(batch.works)) == (reported, read)
    assert bool(batch.failure) == (read < reported)
    assert all(work.id and work.title for work in batch.works)
    assert not any(re.search(r"</\w", work.title + work.abstract) for work in batch.works)


@needs_data
async def test_recorded_pubmed(databases, server):
    articles = recorded("exports/pubmed_xml/pubmed1.xml")
    pmid = re.search(rb"<PMID[^>]*>(\d+)", articles)[1]
    found = recorded("exports/pubmed_xml/esearch1.xml").replace(b"41282813", pmid)
    server.fail("esearch", Reply(body=found))
    server.fail("efetch", Reply(body=articles))
    batch = await databases.search(query("pubmed"), 100)
    assert [work.pmid for work in batch.works] == [pmid.decode()]
    assert "63 hits but gave 1" in batch.failure


@needs_data
@pytest.mark.parametrize("number, kinds", [(1, []), (3, []), (4, ["correction"])])
async def test_recorded_works_agree_between_registries(databases, server, number, kinds):
    reply = recorded(f"api/crossref/work_{number}.json")
    doi = json.loads(reply)["message"]["DOI"]
    server.fail("crossref", Reply(body=reply), times=1)
    crossref = await databases.look_up(doi)
    assert [each.kind for each in crossref.notices] == kinds
    server.agencies[doi] = "DataCite"
    server.fail("openalex", Reply(body=recorded(f"api/openalex/work_{number}.json")))
    openalex = (await databases.look_up(doi)).work
    assert (openalex.short, openalex.volume) == (crossref.work.short, crossref.work.volume)
    assert openalex.pmid.isdecimal()


@pytest.mark.parametrize("number", [{"pmid": "77"}, {"pmcid": "PMC88"}])
async def test_a_work_without_a_doi_is_looked_up_by_its_number(databases, server, number):
    server.works = [WORKS[0].model_copy(update={"pmid": "77", "pmcid": "PMC88"})]
    server.notices[DOI] = (Notice(kind="retraction", doi="10.5555/r", date="2021-02-03"),)
    assert (await databases.look_up_work(Work(**number))).notices == server.notices[DOI]
    server.fail("europepmc", 500)
    assert (await databases.look_up_work(Work(**number))).outcome == "unknown"


async def test_a_doi_is_checked_against_pubmeds_mark_too(databases, server):
    server.works = [WORKS[0].model_copy(update={"types": ("Retracted Publication",)})]
    assert not (await databases.look_up(DOI)).notices
    assert [e.kind for e in (await databases.look_up_work(WORKS[0])).notices] == ["retraction"]
    server.fail("europepmc", 500)
    lookup = await databases.look_up_work(WORKS[0])
    assert (lookup.outcome, lookup.notices_known) == ("found", False)

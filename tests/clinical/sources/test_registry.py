import gzip
import traceback
from datetime import date

import pytest

from tests.support.environment import configured
from tests.support.loopback import Reply
from tests.support.registry_server import serving_registry, study
from vouchline_shared.errors import VouchlineError
from vouchline_shared.sources.failures import SourceUnavailable
from vouchline_shared.sources.transport import Limits
from vouchline_shared.work.failures import StepFailure
from vouchline_workflows.screening.roles.catalog.registry import Registry, RegistryQuery

ALL = RegistryQuery()


@pytest.fixture
def api():
    studies = [
        study("NCT00000001", locations=[{"city": "São Paulo"}]),
        study("NCT00000002", "Heart failure", updated="2025-01-20"),
        study("NCT00000003", status="NOT_YET_RECRUITING"),
        study("NCT00000004", "Gout", status="COMPLETED", updated="2025-01-21"),
        study("NCT00000005", "Gout"),
    ]
    with serving_registry(studies) as running:
        yield running


@pytest.fixture
def registry(api, time, closed_later):
    settings = {"VOUCHLINE_REGISTRY_URL": api.url}
    return closed_later(
        configured(settings, Registry.from_environment, Limits(answer_bytes=10**6), time.clock)
    )


async def numbers(registry, query=ALL):
    pages = [await registry.page(query, None)]
    while pages[-1].next_token:
        pages.append(await registry.page(query, pages[-1].next_token))
    modules = [s["protocolSection"]["identificationModule"] for p in pages for s in p.studies]
    return [int(module["nctId"][3:]) for module in modules]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (ALL, [1, 2, 3, 4, 5]),
        (RegistryQuery(conditions=("heart failure", "gout")), [2, 4, 5]),
        (RegistryQuery(conditions=("asthma",), statuses=("RECRUITING", "COMPLETED")), [1]),
        (RegistryQuery(ids=("NCT00000005", "NCT00000002", "NCT00000009")), [2, 5]),
        (RegistryQuery(location="São Paulo"), [1]),
        (RegistryQuery(updated_since=date(2025, 1, 20)), [2, 4]),
    ],
)
async def test_a_query_gives_its_studies_over_all_pages(registry, query, expected):
    assert await numbers(registry, query) == expected


async def test_it_gives_the_total_and_the_registrys_date(registry):
    assert (await registry.page(ALL, None)).total == 5
    assert await registry.data_date() == date(2025, 2, 1)


async def test_many_ids_go_in_batches_that_fit_an_address(registry, api):
    api.add(study("NCT00000201"), study("NCT00001000"))
    query = RegistryQuery(ids=[f"NCT{number:08}" for number in range(1, 1001)])
    assert await numbers(registry, query) == [1, 2, 3, 4, 5, 201, 1000]
    assert max(len(seen.target) for seen in api.requests) < 4000


async def test_an_empty_page_is_not_the_end(registry, api):
    api.fail("/studies", lambda usual: Reply(body=usual.body | {"studies": []}), times=1)
    assert await numbers(registry) == [3, 4, 5]


async def test_it_names_itself_and_keeps_to_fifty_requests_a_minute(registry, api, time):
    await numbers(registry)
    assert time.waits == pytest.approx([1.2, 1.2])
    assert api.requests[0].headers["User-Agent"].startswith("Vouchline")


@pytest.mark.parametrize(
    ("header", "wait"), [("30", 30), ("Wed, 01 Jan 2020 00:00:00 GMT", 0), ("soon", 0.625)]
)
async def test_it_waits_as_long_as_it_is_told(registry, api, time, header, wait):
    api.fail("/studies", Reply(429, headers={"Retry-After": header}), times=1)
    assert (await registry.page(ALL, None)).total == 5
    assert time.waits[0] == pytest.approx(wait, abs=0.125)


@pytest.mark.parametrize("fault", [500, 503, "drop", "cut"])
async def test_a_passing_fault_is_retried(registry, api, fault):
    api.fail("pageToken", fault, times=3)
    assert await numbers(registry) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("fault", "code", "retryable", "requests"),
    [
        (503, "server_error", True, 4),
        ("drop", "interrupted", True, 4),
        (400, "bad_request", False, 1),
        (403, "forbidden", False, 1),
        (Reply(429, headers={"Retry-After": "3600"}), "rate_limited", True, 1),
        (Reply(body=b"<html>Down for maintenance"), "bad_answer", True, 1),
        (Reply(body={"message": "no studies here"}), "bad_answer", True, 1),
        (Reply(body=b" " * 2_000_000), "too_large", False, 1),
        (
            Reply(200, gzip.compress(b" " * 10**7), {"Content-Encoding": "gzip"}),
            "too_large",
            False,
            1,
        ),
        (Reply(302, headers={"Location": "/api/v2/studies"}), "redirect_loop", False, 6),
    ],
)
async def test_a_lasting_fault_fails_the_step(registry, api, fault, code, retryable, requests):
    api.fail("/studies", fault)
    query = RegistryQuery(conditions=("porphyria",))
    with pytest.raises(StepFailure) as raised:
        await registry.page(query, None)
    assert (raised.value.code, raised.value.retryable) == (code, retryable)
    assert len(api.requests) == requests
    assert "porphyria" not in "".join(traceback.format_exception(raised.value))


async def test_a_silent_server_times_out(api, time, closed_later):
    api.fail("/version", "hang")
    registry = configured(
        api.settings, Registry.from_environment, Limits(answer_seconds=0.05), time.clock
    )
    with pytest.raises(SourceUnavailable, match="timeout"):
        await closed_later(registry).data_date()


async def test_an_expired_or_foreign_token_is_told_apart(registry, api):
    token = (await registry.page(ALL, None)).next_token
    api.tokens.clear()
    for each in (token, "not one of ours", "200:"):
        with pytest.raises(SourceUnavailable, match="bad_page_token"):
            await registry.page(ALL, each)


async def test_a_token_that_leads_to_itself_ends_the_paging(registry, api):
    api.fail("/studies", Reply(body={"studies": [], "nextPageToken": "again"}))
    with pytest.raises(SourceUnavailable, match="paging_loop"):
        await numbers(registry)


def test_the_default_is_the_public_api():
    assert configured({}, Registry.from_environment).url == "https://clinicaltrials.gov/api/v2/"


@pytest.mark.parametrize(
    ("name", "value"), [("URL", "registry.example"), ("PER_MINUTE", "0"), ("PER_MINUTE", "fast")]
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(VouchlineError, match=f"VOUCHLINE_REGISTRY_{name}"):
        configured({f"VOUCHLINE_REGISTRY_{name}": value}, Registry.from_environment)

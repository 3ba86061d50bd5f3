"""A stack as a hospital would set it up: TLS, single sign-on, and a webhook for referrals."""

import asyncio
import json
import time

import asyncpg
import httpx
import psutil
import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.records import TRIAL, bundle
from tests.support.site import serving_site
from tests.support.stack import Stack

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def running_site():
    with serving_site() as site:
        yield site


@pytest.fixture(scope="module")
def stack(tmp_path_factory, running_site):
    home = tmp_path_factory.mktemp("site")
    with Stack(home, **running_site.settings).running("--demo", "--tls") as running:
        yield running


@pytest.fixture
def site(running_site):
    running_site.script, running_site.answers = [], True
    return running_site


def approve(stack, thread):
    stack.resume(thread, approved=True)
    return stack.settled(thread)


def test_approved_referrals_are_sent_once_and_signed(stack, site, start, thread):
    key = start("eligible")["run_id"]
    assert [approve(stack, thread)["status"] for _ in range(2)] == ["approved", "approved"]
    (notice,) = site.received[key]
    assert (notice["thread_id"], notice["referrals"][0]["trial_id"]) == (thread, TRIAL)


def test_two_approvals_of_one_patient_and_trial_send_one_notice(stack, site):
    (patient,) = stack.import_patients({"bundle": bundle()})
    runs = [stack.screen(patient_id=patient, trials=[TRIAL]) for _ in range(2)]
    for run in runs:
        stack.resume(run["thread_id"], approved=True, refer=[TRIAL])
    assert [site.requests[run["run_id"]] for run in runs] == [["send"], []]


def test_a_retry_sends_nothing_for_a_patient_who_has_died_since(stack, site, thread):
    (patient,) = stack.import_patients({"bundle": bundle(thread, name=[{"family": thread}])})
    key = stack.screen(thread_id=thread, patient_id=patient, trials=[TRIAL])["run_id"]
    site.script = ["refuse"] * 3
    stack.resume(thread, approved=True, refer=[TRIAL])
    assert stack.settled(thread)["status"] == "failed"
    stack.import_patients(
        {"bundle": bundle(thread, name=[{"family": thread}], deceasedBoolean=True)}
    )
    assert "the patient has died since" in stack.run("retry", thread, status=1).stdout
    assert site.received[key] == []


@pytest.mark.parametrize(("scenario", "approved"), [("eligible", False), ("ineligible", True)])
def test_without_a_referral_nothing_is_sent(stack, site, start, thread, scenario, approved):
    key = start(scenario)["run_id"]
    assert stack.resume(thread, approved=approved).json()["referrals"] == []
    assert site.requests[key] == []


@pytest.mark.parametrize(
    ("behaviour", "requests"),
    [
        ("accept, then hang", ["send", "ask"]),
        ("drop", ["send", "ask", "send"]),
        ("refuse", ["send", "send"]),
    ],
)
def test_in_doubt_the_receiver_is_asked_before_anything_is_sent_again(
    stack, site, start, thread, behaviour, requests
):
    key, site.script = start("eligible")["run_id"], [behaviour]
    assert approve(stack, thread)["status"] == "approved"
    assert (site.requests[key], len(site.received[key])) == (requests, 1)
    (failed,) = stack.events(thread, "attempt.failed")
    assert failed["data"]["effect_unknown"] == ("ask" in requests)


@pytest.mark.parametrize(
    ("behaviour", "word"), [("accept, then drop", "--delivered"), ("drop", "--not-delivered")]
)
def test_when_the_receiver_cannot_say_a_person_decides(stack, site, start, thread, behaviour, word):
    key, site.script, site.answers = start("eligible")["run_id"], [behaviour], False

    run = approve(stack, thread)

    assert (run["status"], run["steps"][-1]["status"]) == ("failed", "unknown")
    assert site.requests[key] == ["send", "ask", "ask"]
    assert stack.http("POST", f"/v1/workflows/{thread}/cancel").status_code == 409
    assert stack.json("retry", thread, word)["status"] == "approved"
    assert len(site.received[key]) == 1


def test_sending_is_a_permission_of_its_own(stack, start, thread):
    start("eligible")
    token = stack.token("reviewer", without=["send"])
    assert stack.resume(thread, token, approved=True).status_code == 403
    assert stack.resume(thread, token, approved=True, refer=[]).json()["status"] == "approved"


def test_only_governance_holds_the_webhooks_secret(stack):
    processes = {
        each["name"]: psutil.Process(each["pid"]) for each in stack.json("status")["services"]
    }
    holders = [n for n, p in processes.items() if p.environ().get("VOUCHLINE_WEBHOOK_SECRET")]
    assert holders == ["governance"]


def test_someone_who_signed_on_decides_under_their_own_name(stack, site, start, thread):
    start("ineligible")
    run = stack.resume(thread, site.access_token(), approved=False).json()
    assert (run["status"], run["review"]["reviewer"]) == ("rejected", "Study desk")
    assert "Study desk rejected it" in stack.run("explain", thread).stdout
    assert "Study desk" not in json.dumps(stack.events(thread))
    for person in ("study desk", "u-17"):
        filters = ("--person", person, "--type", "rejections", "--thread", thread)
        assert "Study desk rejected it" in stack.run("audit", "search", *filters).stdout


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"aud": "another-app"}, 401),
        ({"iss": "https://other.example"}, 401),
        ({"exp": time.time() - 600}, 401),
        ({"exp": None}, 401),
        ({"key": ec.generate_private_key(ec.SECP256R1())}, 401),
        ({"key": "s" * 32, "algorithm": "HS256"}, 401),
        ({"vouchline_scope": {"ward": ["misspelt"]}}, 401),
        ({"realm_access": {"roles": ["admin"]}}, 403),
        ({"vouchline_scope": {"patients": ["someone-else"]}}, 403),
    ],
)
def test_other_access_tokens_are_refused(stack, site, changes, status):
    body = {"patient_id": "synthetic-eligible"}
    answer = stack.http("POST", "/v1/screenings", body, site.access_token(**changes))
    assert answer.status_code == status


async def test_none_of_the_three_servers_talks_without_tls(stack):
    record = stack.home.record()
    with pytest.raises(httpx.TransportError):
        await asyncio.to_thread(httpx.get, record.url.replace("https", "http"), trust_env=False)
    with pytest.raises(asyncpg.InvalidAuthorizationSpecificationError, match="no encryption"):
        await asyncpg.connect(
            host="127.0.0.1", port=record.processes["postgres"].port, user="x", ssl=False
        )
    reader, writer = await asyncio.open_connection("127.0.0.1", record.processes["nats"].port)
    assert json.loads((await reader.readline())[5:])["tls_required"]
    writer.close()


def test_the_command_line_trusts_its_own_stack(stack, thread):
    data = {"thread_id": thread, "patient_id": "synthetic-eligible"}
    event = {"specversion": "1.0", "id": "1", "source": "test", "data": data}
    event["type"] = "vouchline.screening.requested.v1"
    assert "paused" in stack.run("request", stdin=json.dumps(event)).stdout
    assert stack.json("rebuild")["changed"] == 0


def test_tls_stays_on_until_it_is_turned_off(stack):
    stack.run("down")
    # It starts the servers alone, and saves the home's record too.
    stack.run("rebuild")
    assert stack.up()["url"].startswith("https://")
    assert "other options" in stack.run("up", "--detach", "--no-tls", status=1).stderr
    stack.run("down")
    assert stack.up("--no-tls")["url"].startswith("http://")
    assert stack.json("token", "list")["tokens"]

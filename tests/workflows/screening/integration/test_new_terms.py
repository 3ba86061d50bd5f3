"""New terms outdate what is stored, and only those whose outcome changes come back."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from tests.support.records import bundle
from tests.support.stack import Stack, eventually

pytestmark = pytest.mark.slow

TRIAL = {
    "id": "NEW-TERMS",
    "inclusion": ["Type 2 diabetes", "Age 18 to 80"],
    "exclusion": ["Heart failure", "Quorble syndrome"],
}
# With it, a local code excludes some, and a criterion that nobody could read names asthma.
TERMS = "concept,system,code,synonym\nheart failure,urn:local,X-17,\nasthma,,,Quorble syndrome\n"
OLD = {"birthDate": "1920-01-01"}


def with_local_code(name, **patient):
    record = bundle(name, **patient)
    code = {"coding": [{"system": "urn:local", "code": "X-17"}]}
    known = record["entry"][1]["resource"]
    record["entry"].append({"resource": known | {"id": "local", "code": code}})
    return record


def restart(stack, *roles):
    def pids():
        return {each["pid"] for each in stack.json("status")["services"]}

    stopped = [stack.process(role) for role in roles]
    for process in stopped:
        process.terminate()
    eventually(lambda: pids().isdisjoint(process.pid for process in stopped))
    stack.wait_until_ready()


def shelves(stack):
    lines = stack.http("GET", "/v1/screenings").json()["patients"]
    return {each["source_id"]: each["shelf"] for each in lines}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Decisions of every sort, and then `terms add`. The tests go on from each other."""
    folder = tmp_path_factory.mktemp("home")
    with Stack(folder).running() as stack:
        stack.import_items("trials", TRIAL)
        records = [bundle("old", **OLD), bundle("closed", **OLD), bundle("unsigned", **OLD)]
        records += [with_local_code("excluded"), with_local_code("undecided"), bundle("overridden")]
        ids = stack.import_patients(*({"bundle": each} for each in records))
        site = SimpleNamespace(stack=stack, threads={}, cohorts={}, terms=folder / "local.csv")
        pruned = stack.screen(bundle=with_local_code("pruned"), trials=[TRIAL["id"]])
        stack.resume(pruned["thread_id"], approved=True, refer=[TRIAL["id"]])
        stack.run("prune", "--run-days", 0)
        assert stack.http("GET", f"/v1/workflows/{pruned['thread_id']}").status_code == 410
        for patient_id in ids:
            found = stack.json("cohort", TRIAL["id"], "--patient", patient_id)
            (line,) = found["patients"]
            site.threads[line["source_id"]] = line["thread_id"]
            site.cohorts[line["source_id"]] = found
        for name in ("old", "closed"):
            assert sign_off(site, name).json() == {"signed_off": 1}
            stack.settled(site.threads[name])
        stack.run("cohorts", site.cohorts["closed"]["cohort_id"], "--close")
        inline = stack.screen(bundle=with_local_code("inline"), trials=[TRIAL["id"]])
        site.threads["inline"] = inline["thread_id"]
        for name in ("excluded", "inline"):
            stack.resume(site.threads[name], approved=True, refer=[TRIAL["id"]])
        override = {
            "trial_id": TRIAL["id"],
            "criterion": 0,
            "status": "not_met",
            "reason": "Type 1",
        }
        stack.resume(site.threads["overridden"], approved=True, overrides=[override])
        site.terms.write_text(TERMS)
        stack.run("terms", "add", site.terms)
        yield site


def sign_off(site, name):
    shown = site.cohorts[name]
    path = f"/v1/cohorts/{shown['cohort_id']}/sign-off"
    return site.stack.http("POST", path, {"digest": shown["sign_off_digest"]})


def test_before_the_restart_nothing_can_be_approved_or_signed_off(site):
    stack, thread = site.stack, site.threads["undecided"]
    for refused in (stack.resume(thread, approved=True), sign_off(site, "unsigned")):
        assert (refused.status_code, refused.json()["code"]) == (409, "outdated")
    assert "once the stack restarts" in stack.run("show", thread).stdout
    lines = stack.http("GET", "/v1/screenings").json()["patients"]
    assert {each["outdated"] for each in lines} == {"terminology"}


def test_before_the_restart_a_cohort_says_so_and_offers_no_sign_off(site):
    stack, cohort_id = site.stack, site.cohorts["unsigned"]["cohort_id"]
    listed = stack.run("cohorts").stdout
    assert "outdated" in listed and "current" not in listed
    printed = stack.run("cohorts", cohort_id).stdout
    assert "once the stack restarts" in printed and "--sign-off" not in printed


def test_taking_the_file_away_again_outdates_nothing(site):
    site.stack.run("terms", "remove", "local.csv")
    assert site.stack.settled(site.threads["undecided"])["outdated"] is None
    assert "outdated" not in site.stack.run("cohorts").stdout
    site.stack.run("terms", "add", site.terms)


def test_nothing_is_done_again_while_only_some_services_have_restarted(site):
    stack = site.stack
    restart(stack, "eligibility", "verifier")
    between = stack.screen(bundle=with_local_code("between"), trials=[TRIAL["id"]])
    site.threads["between"] = between["thread_id"]
    assert between["outdated"] == "terminology"
    # This looks through all screenings before it answers.
    sign_off(site, "unsigned")
    assert not any(stack.settled(each)["superseded_by"] for each in site.threads.values())
    assert shelves(stack)["undecided"] == "to_review"


def test_after_the_restart_only_changed_outcomes_come_back(site):
    stack = site.stack
    restart(stack, "intake", "retrieval", "catalog")
    site.later = {name: stack.successor(t) for name, t in site.threads.items() if name != "closed"}
    assert {each["outdated"] for each in site.later.values()} == {None}
    eventually(lambda: shelves(stack)["pruned"] not in ("decided", "all"))
    assert shelves(stack) == {
        **dict.fromkeys(("old", "overridden"), "unchanged"),
        **dict.fromkeys(("excluded", "inline", "between", "pruned"), "to_review"),
        **dict.fromkeys(("undecided", "unsigned"), "ruled_out"),
        "closed": "decided",
    }
    # Its verdicts did change.
    assert "Quorble syndrome" in [each["text"] for each in site.later["old"]["changes"]]
    for name in ("excluded", "inline"):
        assert site.later[name]["candidates"][0]["recommendation"] == "not_eligible"
        assert site.later[name]["earlier_decision"]["referred"] == [TRIAL["id"]]
    assert site.later["old"]["as_of"] == stack.settled(site.threads["old"])["as_of"]


def test_a_record_that_then_changes_no_verdict_brings_nobody_back(site):
    before = datetime.now(UTC)
    site.stack.import_patients({"bundle": bundle("old", 9, **OLD)})
    later = site.stack.successor(site.later["old"]["thread_id"])
    assert later["earlier_decision"]["stands"]
    assert datetime.fromisoformat(later["as_of"]) > before


def test_a_closed_cohort_keeps_its_funnel_and_catches_up_when_it_is_started_again(site):
    stack, closed = site.stack, site.cohorts["closed"]
    shown = stack.json("cohorts", closed["cohort_id"])
    assert (shown["funnel"][1]["rules_out"], shown["patients"][0]["outdated"]) == (1, "terminology")
    again = stack.json("cohort", TRIAL["id"], "--patient", closed["patients"][0]["patient_id"])
    assert [(each["shelf"], each["outdated"]) for each in again["patients"]] == [
        ("unchanged", None)
    ]


async def test_a_replica_that_was_left_on_old_code_causes_no_loop(site):
    stack = site.stack
    run = stack.screen(bundle=bundle("left-behind"), trials=[TRIAL["id"]])
    async with stack.database("review") as database:
        left_behind = "UPDATE review.screenings SET reader = 'older' WHERE run_id = $1"
        await database.execute(left_behind, run["run_id"])
    sign_off(site, "unsigned")
    assert stack.resume(run["thread_id"], approved=True).json()["code"] == "outdated"
    assert shelves(stack)["left-behind"] == "to_review"
    restart(stack, "intake")
    assert stack.successor(run["thread_id"])["outdated"] is None


async def test_a_screening_waits_for_its_trial_to_be_compiled_anew(site):
    stack = site.stack
    async with stack.database("catalog") as database:
        await database.execute("UPDATE catalog.trials SET compiled_with = 'older'")
        await database.execute("UPDATE store.running_versions SET is_catching_up = true")
    body = {"thread_id": "waits", "bundle": bundle("waits"), "trials": [TRIAL["id"]]}
    stack.http("POST", "/v1/screenings", body)
    eventually(
        lambda: any(e["data"]["step"] == "retrieve" for e in stack.events("waits", "step.alive"))
    )
    steps = stack.http("GET", "/v1/workflows/waits").json()["steps"]
    assert [each["name"] for each in steps if each["status"] == "running"] == ["retrieve"]
    restart(stack, "catalog")
    assert stack.settled("waits")["status"] == "paused_for_human_review"

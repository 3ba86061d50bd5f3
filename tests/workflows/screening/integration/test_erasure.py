"""Work that was asked for before an erasure never brings the patient back."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace
from uuid import uuid4

from tests.support.records import bundle
from tests.support.stack import eventually
from tests.support.ward import CUTOFF, bundle_of, night
from vouchline_shared.keys import KeyRing
from vouchline_workflows.screening.models.artifacts import Erasure
from vouchline_workflows.screening.roles.intake.store import Register


def someone():
    name = uuid4().hex
    person = bundle(name, name=[{"family": name}], identifier=[{"value": name}])["entry"][0]
    stay = [each for each in night(name) if each["resourceType"] != "Patient"]
    return name, bundle_of(person["resource"], *stay)


def found(stack, name):
    return stack.json("patients", "find", name)["total"]


def request(stack, record):
    return stack.http("POST", "/v1/screenings", {"bundle": record}).json()


async def stored(stack, run):
    async with stack.database("admin") as connection:
        query = "SELECT count(*) FROM store.artifacts WHERE key_id = $1"
        return await connection.fetchval(query, run["run_id"])


async def test_a_cancelled_screenings_record_does_not_bring_the_patient_back(stack):
    name, record = someone()
    (patient_id,) = stack.import_patients({"bundle": record})
    with stack.frozen("intake"):
        run = request(stack, record)
        stack.http("POST", f"/v1/workflows/{run['thread_id']}/cancel")

    assert stack.http("DELETE", f"/v1/patients/{patient_id}").json()["erased"]

    stack.screen(patient_id="synthetic-eligible")
    assert (found(stack, name), await stored(stack, run)) == (0, 0)
    assert stack.http("GET", f"/v1/workflows/{run['thread_id']}").status_code == 410


async def test_an_upload_that_was_never_tied_to_its_patient_is_erased_and_no_other(stack):
    own, other = (stack.screen(bundle=someone()[1]) for _ in range(2))
    async with stack.database("admin") as connection:
        # As when intake dies on it each time.
        untie = "UPDATE store.keys SET belongs_to = NULL WHERE id = ANY($1)"
        await connection.execute(untie, [own["run_id"], other["run_id"]])

        assert stack.http("DELETE", f"/v1/patients/{own['patient_id']}").json()["erased"]

        noted = "SELECT count(*) FROM intake.erased WHERE run_id = ANY($1)"
        assert await connection.fetchval(noted, [own["run_id"], other["run_id"]]) == 0
    assert await stored(stack, own) == 0
    assert stack.settled(other["thread_id"])["status"] == "paused_for_human_review"
    eventually(lambda: "was cancelled" in stack.run("explain", own["thread_id"]).stdout)


async def test_no_kind_of_waiting_work_brings_the_patient_back(stack, thread):
    (name, record), (other_name, other) = someone(), someone()
    (patient_id,) = stack.import_patients({"bundle": record})
    with ThreadPoolExecutor(1) as pool, stack.frozen("intake"):
        screening = request(stack, record)
        items = {"items": [{"bundle": record}, {"bundle": other}]}
        started = stack.http("POST", "/v1/imports/patients", items).json()
        handover = {"thread_id": thread, "bundle": record, "cutoff": CUTOFF}
        asked = pool.submit(stack.http, "POST", "/v1/handovers", handover)
        eventually(lambda: stack.events(thread, "attempt.assigned"))
        # Another replica of intake gets to the erasure first.
        async with stack.database("intake") as connection:
            await connection.execute("SET search_path = intake")
            database = SimpleNamespace(acquire=lambda: nullcontext(connection))
            await Register(database, KeyRing("00")).erase(Erasure(patient_id=patient_id))

    assert asked.result().status_code != 200
    done = stack.http("GET", f"/v1/imports/{started['import_id']}?wait=60").json()
    assert [each["outcome"] for each in done["receipts"]] == ["rejected", "imported"]
    assert "erased" in done["receipts"][0]["why"]
    eventually(lambda: stack.events(screening["thread_id"], "attempt.failed"))
    assert not stack.http("GET", f"/v1/handovers/{thread}").is_success
    assert (found(stack, name), found(stack, other_name)) == (0, 1)
    assert stack.import_patients({"bundle": record}) != [patient_id]
    assert found(stack, name) == 1

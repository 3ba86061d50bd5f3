"""Plans through the commands, with scripts as workers."""

import json
import os
import signal
import socket
import sys

import psutil
import pytest
from mcp import Client, StdioServerParameters

from tests.support.stack import VOUCHLINE, eventually
from tests.workflows.team.teams import EXAMPLE, SCRIPT, Repository, Team, task
from vouchline_workflows.team.commands.sandbox import why_not_isolated

pytestmark = pytest.mark.slow

WRITES = """name=$(python -c 'import json, os
print(json.load(open(os.environ["VOUCHLINE_TASK"]))["task"])'); echo done > $name"""


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repository")


def test_the_example_is_sent_back_fixed_revised_and_approved(stack, tmp_path):
    repository = Repository(tmp_path / "ward", EXAMPLE)
    team = Team(stack, repository.path / "plan.yaml")

    first = team.worked_by(*SCRIPT)

    assert first["team"]["waves"] == [
        ["contract"],
        ["lab_adapter", "dose_adapter"],
        ["integration"],
    ]
    assert [*team.results.values()] == [("verified", n) for n in (1, 2, 1, 2)]
    (case,) = team.tasks["lab_adapter"]["regressions"]
    assert '"issued":"10:00"' in case["input"] and "6.3" in case["output"]
    report = team.tasks["lab_adapter"]["report"]
    assert [each["regression"] for each in report["ran"]] == [False, True]
    assert report["commit"] == first["steps"][1]["commit_sha"] and report["contract_version"]

    (returned,) = team.tasks["lab_adapter"]["sent_back"]
    assert returned["why"] == (
        "The check of integration sent attempt 1 of lab_adapter back. `python -m checks.page`"
        " failed: A report that was issued at 10:00 is on the 08:00 page."
    )
    shown = stack.run("show", team.thread).stdout
    assert returned["why"] in shown and "+def known(rows, cutoff):" in shown

    head = repository.commit({"contracts/doses.json": '{"not_given": ["not-done", "on-hold"]}'})
    assert "has changed" in stack.run("review", team.thread, "--approve", status=2).stderr
    assert "contracts/doses.json has changed" in team.once().stderr
    assert team.run["status"] == "failed"
    team.hand_in()
    assert team.thread == first["thread_id"]
    assert [name for name, each in team.tasks.items() if each["outdated"]] == [
        "dose_adapter",
        "integration",
    ]
    assert stack.resume(team.thread, approved=True, digest=first["review"]["digest"]).is_error
    second = team.worked_by(*SCRIPT)
    assert [*team.results.values()] == [("verified", n) for n in (1, 2, 2, 3)]

    assert stack.json("review", team.thread, "--approve")["status"] == "approved"
    assert repository.git("rev-parse", "main") == head and not repository.git("status", "-s")
    repository.git("merge", "--ff-only", second["team"]["merged"]["branch"])
    assert "on-hold" in (repository.path / "ward" / "doses.py").read_text()
    measures = stack.json("compare", team.thread, team.thread)["runs"][0]
    counts = ("rework", "defects_caught", "failures", "human_interventions")
    assert [measures[each] for each in counts] == [10, 1, 1, 3]


def test_a_single_run_is_compared_and_an_approved_one_carries_over(stack, repository):
    plan = repository.plan(task("a"), task("b"))
    together, single = Team(stack, plan), Team(stack, plan, "--single")

    assert [each["waiting_for"] for each in single.tasks.values()] == ["worker", "tasks"]
    for each in (together, single):
        each.worked_by("sh", "-c", WRITES)
    assert (
        "The results are the same." in stack.run("compare", together.thread, single.thread).stdout
    )

    head = repository.git("rev-parse", "HEAD")
    approved = stack.resume(together.thread, approved=True, head=head).json()
    repository.plan(task("a"), task("b", goal="Write it better."))
    together.hand_in()
    assert together.thread != approved["thread_id"]
    assert together.results == {"a": ("verified", 1), "b": (None, 1)}
    assert together.worked_by("sh", "-c", WRITES)["status"] == "paused_for_human_review"


def test_each_kind_of_bad_work_comes_back_with_its_cause(stack, repository):
    team = Team(stack, repository.plan(task("a", max_attempts=5)))
    told = "python -c \"import json; print(json.load(open('$VOUCHLINE_TASK'))['last_attempt'])\""

    team.once("echo done")
    assert (team.tasks["a"]["failure"], team.results["a"]) == ("no_change", (None, 1))
    team.once("echo right > a; echo mine > README")
    assert team.results["a"] == ("candidate", 2)
    team.once()
    assert team.tasks["a"]["case"]["kind"] == "outside_may_write"
    said = team.once(f"test ! -e a && {told}; exit 3").stderr
    assert "+mine" in said and "Changed outside may_write: README" in said
    token = team.tokens["implementer"]
    team.once(f"echo key = {token} > a")
    team.once()
    assert team.tasks["a"]["case"]["kind"] == "secret" and token not in json.dumps(team.run)
    team.once("touch a")
    team.once()
    assert team.tasks["a"]["case"]["command"] == "test -s a"
    assert (team.run["status"], team.results["a"]) == ("blocked", ("rejected", 5))


def test_tasks_that_pass_alone_and_fail_together_are_a_conflict(stack, repository):
    alone = task("a", acceptance=["test ! -e b"], max_attempts=1)
    team = Team(stack, repository.plan(alone, task("b")))

    run = team.worked_by("sh", "-c", WRITES)

    assert (run["status"], run["team"]["merged"]) == ("blocked", None)
    assert team.results == {"a": ("conflict", 1), "b": ("verified", 1)}


def test_an_approval_holds_only_for_the_head_that_the_merge_was_verified_with(stack, repository):
    team = Team(stack, repository.plan(task("a", acceptance=["grep -rqx done --exclude-dir=.git"])))
    team.once(WRITES)
    team.once()
    during = repository.commit({"notes": "1"})
    team.once()
    assert team.run["team"]["merged"]["base_commit"] == during

    def approve():
        return stack.resume(team.thread, approved=True, digest=team.run["review"]["digest"]).json()

    after = repository.commit({"notes": "2"})
    assert approve()["code"] == "head_unknown"
    with team.worker():
        assert approve()["code"] == "stale_verification"
        assert stack.settled(team.thread)["team"]["merged"]["base_commit"] == after
        assert approve()["status"] == "approved"
    assert team.results == {"a": ("verified", 1)}
    assert "was refused: HEAD had moved" in " ".join(
        stack.run("explain", team.thread).stdout.split()
    )


def test_work_that_head_has_broken_is_done_again_from_there(stack, repository):
    repository.commit({"word": "done\n"})
    team = Team(stack, repository.plan(task("a", acceptance=["cmp a wor[d]"])))
    team.worked_by("cp", "word", "a")
    repository.commit({"word": "other\n"})

    assert "HEAD has changed" in stack.run("review", team.thread, "--approve", status=2).stderr
    team.once()
    assert team.results == {"a": ("conflict", 1)}
    merged = team.worked_by("cp", "word", "a")["team"]["merged"]

    assert repository.git("show", f"{merged['commit']}:a") == "other"
    assert stack.json("review", team.thread, "--approve")["status"] == "approved"


def test_a_changed_test_waits_for_a_person_who_may_refuse_or_accept_it(stack, repository):
    repository.commit({"a": "old\n", "run.sh": "grep -q new a\n"})
    first = task("a", may_write=["a", "run.sh"], acceptance=["sh run.sh"])
    team = Team(stack, repository.plan(first, task("b", "a", acceptance=["sh run.sh"])))

    team.once("echo true > run.sh")
    team.once()
    assert team.results["a"] == ("candidate", 1) and team.tasks["a"]["waiting_for"] == "person"
    shown = stack.run("show", team.thread).stdout
    assert "run.sh (acceptance script, changed)" in shown and "-grep -q new a" in shown
    stack.run("review", team.thread, "--reject", "--comment", "Keep a check.")
    assert team.results["a"] == ("rejected", 1)

    team.once("grep -q 'Keep a check' && echo fresh > a && echo grep -q fresh a > run.sh")
    team.once()
    stack.run("review", team.thread, "--approve")
    assert team.results["a"] == ("verified", 2)
    assert "Keep a check." in team.tasks["a"]["sent_back"][0]["why"]
    merged = team.worked_by("sh", "-c", WRITES)["team"]["merged"]

    purposes = [(each["path"], each["purpose"]) for each in merged["changes"]]
    assert purposes == [("run.sh", "acceptance script"), ("a", None), ("b", None)]
    assert stack.json("review", team.thread, "--approve")["status"] == "approved"
    story = " ".join(stack.run("explain", team.thread).stdout.split())
    assert "overruled the check at check_a (changed_tests, on commit" in story


def test_a_question_pauses_its_task_and_the_answer_reaches_the_next_attempt(stack, repository):
    team = Team(stack, repository.plan(task("a", max_attempts=1), task("b"), messages=True))
    asked = {"question": {"text": "Drawn or issued?", "evidence": ["README:1"]}}
    asked["messages"] = [{"to": "b", "text": "Use issued."}]

    team.once(f"echo '{json.dumps(asked)}' > $VOUCHLINE_HANDOFF")
    team.once('grep "Use issued" $VOUCHLINE_TASK > b')
    assert team.tasks["a"]["waiting_for"] == "answer" and team.results["b"] == ("candidate", 1)
    assert "Drawn or issued?" in stack.run("show", team.thread).stdout
    stack.run("review", team.thread, "--approve", status=2)
    stack.run("review", team.thread, "--approve", "--comment", "Issued, always.")
    team.once('grep "Issued, always" > a')

    assert team.results["a"] == ("candidate", 2)
    assert stack.events(team.thread, "note.left")[0]["data"]["to"] == "do_b"
    assert "issued" not in json.dumps(stack.events(team.thread)).lower()


def test_a_suspended_workers_late_submission_is_refused(stack, repository):
    team = Team(stack, repository.plan(task("a", lease_seconds=3)))
    with team.worker("sh", "-c", "echo late > a; sleep 1") as slow:
        eventually(
            lambda: any(p.name() == "sleep" for p in psutil.Process(slow.pid).children(True))
        )
        slow.send_signal(signal.SIGSTOP)
        try:
            team.until("a", failure="lease_expired")
            team.once("echo on time > a")
        finally:
            slow.send_signal(signal.SIGCONT)
        refused = eventually(lambda: stack.events(team.thread, "input.refused"))

    assert refused[0]["data"] == {"reason": "stale_attempt", "step": "do_a", "attempt": 1}
    assert repository.git("show", f"{team.tasks['a']['commit_sha']}:a") == "on time"


def test_a_command_outlives_its_lease_but_not_its_budget_or_its_run(stack, repository):
    team = Team(stack, repository.plan(task("a", lease_seconds=3, budget_seconds=4), task("b")))

    def is_sleeping(worker):
        return any(each.name() == "sleep" for each in psutil.Process(worker.pid).children(True))

    team.once("sleep 600")
    assert team.tasks["a"]["failure"] == "over_budget"
    team.once("echo done > a")
    with team.worker("sleep", "600") as worker:
        eventually(lambda: is_sleeping(worker))
        stack.run("cancel", team.thread)
        eventually(lambda: not is_sleeping(worker))


@pytest.mark.skipif(bool(why_not_isolated()), reason=str(why_not_isolated()))
@pytest.mark.parametrize("network", [False, True])
def test_a_command_has_no_token_no_home_and_no_way_out(stack, repository, network):
    team = Team(stack, repository.plan(task("a", network=network)))
    with socket.create_server(("127.0.0.1", 0)) as own:
        connect = f"import socket; socket.create_connection({own.getsockname()})"
        team.once(f"""
            env | grep -c vl_ > a
            ls {stack.home.path} | wc -l >> a
            touch {repository.path}/escaped; git -C {repository.path} branch -f escaped
            ln -s {stack.home.credentials.owner_token} $VOUCHLINE_HANDOFF
            {sys.executable} -c "{connect}"; echo $? >> a
        """)

    seen = repository.git("show", f"{team.tasks['a']['commit_sha']}:a").split()
    assert seen == ["0", "0", "0" if network else "1"]
    assert "escaped" not in repository.git("branch") + repository.git("status", "-s")
    assert team.tasks["a"]["summary"] == ""


def test_without_bubblewrap_a_worker_warns_and_still_gives_no_token(stack, repository, tmp_path):
    (broken := tmp_path / "bwrap").write_text("#!/bin/sh\necho not here >&2; exit 1")
    broken.chmod(0o755)
    team = Team(stack, repository.plan(task("a")))

    done = team.once("env | grep -c vl_ > a; true", PATH=f"{tmp_path}:{os.environ['PATH']}")

    assert "not isolated" in done.stderr
    refused = stack.run("work", "--role", "verifier", "--once", status=2, PATH=str(tmp_path))
    assert "--no-sandbox" in refused.stderr
    assert repository.git("show", f"{team.tasks['a']['commit_sha']}:a") == "0"


async def test_an_agent_works_over_mcp(stack, repository):
    team = Team(stack, repository.plan(task("a")))
    environment = stack.environment | {"VOUCHLINE_TOKEN": team.tokens["implementer"]}
    server = StdioServerParameters(
        command=VOUCHLINE[0], args=[*VOUCHLINE[1:], "mcp"], env=environment
    )

    async with Client(server) as agent:
        assert "approve" not in [each.name for each in (await agent.list_tools()).tools]
        assert (await agent.call_tool("show", {})).is_error
        await agent.call_tool("claim", {"role": "implementer", "thread_id": team.thread})
        await agent.call_tool("checkpoint", {"handoff": {"summary": "Half way."}})
        shown = json.loads((await agent.call_tool("show", {})).content[0].text)
        write(shown["worktree"], "a")
        await agent.call_tool("submit", {"handoff": {"summary": "Done.", "cost": {"usd": 0.25}}})

    assert shown["checkpoint"]["summary"] == "Half way."
    assert (team.results["a"], team.run["team"]["cost"]["usd"]) == (("candidate", 1), 0.25)


def write(folder, name):
    with open(os.path.join(folder, name), "w") as file:
        file.write("done")

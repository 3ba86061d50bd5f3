import pytest
from playwright.sync_api import expect

from tests.support.browser import look, press
from tests.workflows.team.teams import Repository, Team, task

pytestmark = pytest.mark.slow


def test_a_person_sees_the_graph_answers_a_question_and_approves(page, stack, tmp_path):
    tasks = (task("a"), task("b", "a"), task("c", "a"))
    team = Team(stack, Repository(tmp_path / "repository").plan(*tasks))
    team.once("""echo '{"question": "Which <b>zone</b>?"}' > $VOUCHLINE_HANDOFF""")

    page.get_by_role("link", name="Projects").click()
    page.get_by_role("link", name=team.thread).click()
    expect(page.locator(".graph path")).to_have_count(2)
    expect(page.get_by_text("Which <b>zone</b>?")).to_be_visible()
    look(page, "plan-question")
    page.get_by_label("Your answer").fill("The ward's.")
    page.keyboard.press("Enter")
    press(page, "Answer")

    team.worked_by("sh", "-c", """echo done > $(sed -n '1s/Write \\(.\\).*/\\1/p')""")
    expect(page.locator(".graph .verified")).to_have_count(3)
    expect(page.locator("#merged")).to_contain_text("vouchline/test-")
    expect(page.locator("#merged .diff .added")).to_have_text(["+done"] * 3)
    look(page, "plan")
    page.get_by_label("Comment").press_sequentially("One line,\nand another")
    with team.worker():
        press(page, "Approve")
    expect(page.locator("#merged")).to_contain_text("by Study desk: One line, and another")


def test_a_person_sees_a_changed_test_and_cannot_approve_a_stale_merge(page, stack, tmp_path):
    repository = Repository(tmp_path / "repository")
    repository.commit({"a": "old\n", "run.sh": "grep new a\n"})
    team = Team(stack, repository.plan(task("a", may_write=["."], acceptance=["sh run.sh"])))
    team.once("echo 'true # <b>' > run.sh")
    team.once()

    page.get_by_role("link", name="Projects").click()
    page.get_by_role("link", name=team.thread).click()
    expect(page.locator(".doubt .added")).to_have_text("+true # <b>")
    look(page, "plan-changed-test")
    press(page, "Send it back")
    team.worked_by("sh", "-c", "echo new > a")
    expect(page.locator("#merged .added")).to_have_text("+new")
    expect(page.get_by_text("Study desk refused attempt 1.")).to_be_visible()

    repository.commit({"notes": "1"})
    with team.worker("true"):
        press(page, "Approve")
    expect(page.get_by_text("because HEAD had moved")).to_be_visible()
    look(page, "plan-stale")
    assert team.run["status"] == "running"

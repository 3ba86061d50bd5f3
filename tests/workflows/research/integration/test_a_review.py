"""Literature reviews through the commands, the API and the pages."""

import csv
import hashlib
import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from playwright.sync_api import expect

from tests.support.browser import chromium, look, press, sign_in, tab
from tests.support.data import DATA, REPOSITORY, needs_data
from tests.support.pages import signed_in
from vouchline_contracts.views.literature import Work

pytestmark = pytest.mark.slow


@pytest.fixture
def databases(neighbours):
    neighbours.databases.requests.clear()
    yield neighbours.databases
    neighbours.databases.heal()


class Review:
    def __init__(self, stack, path, **written):
        self.stack, self.path, self.folder = stack, path, path.parent
        self.run_again(**written)

    def run_again(self, *options, **changes):
        if changes:
            before = yaml.safe_load(self.path.read_text()) if self.path.exists() else {}
            self.path.write_text(yaml.safe_dump(before | changes))
        self.run = self.stack.json("run", self.path, *options)
        self.thread = self.run["thread_id"]
        return self.stop

    @property
    def stop(self):
        return self.run["literature"]["awaiting"] or self.run["status"]

    def said(self, gate):
        findings = self.run["gates"][gate]["findings"]
        return " ".join(each["message"] for each in findings if each["status"] != "passed")

    def look_again(self):
        self.run = self.stack.settled(self.thread)
        return self.stop

    def approve(self):
        self.look_again()
        answer = self.stack.resume(self.thread, approved=True, digest=self.run["review"]["digest"])
        return self.look_again() if answer.is_success else answer.json()["code"]

    def get(self, part, **asked):
        return self.stack.http("GET", f"/v1/literature/{part}/{self.thread}", params=asked).json()

    def judge(self, *calls, token="owner"):
        path = f"/v1/literature/judgements/{self.thread}"
        return self.stack.http("POST", path, {"judgements": calls}, token)

    def command(self, name, *arguments, **options):
        return self.stack.run("literature", name, self.thread, *arguments, **options)

    def keep_pairs_apart(self):
        for each in (one for one in self.get("pairs")["pairs"] if one["same"] is None):
            keys = {name: each[name]["key"] for name in ("record", "other")}
            self.judge({"on": "pair", "same": False} | keys).raise_for_status()

    def confirm_all(self):
        table = self.get("evidence")
        keys = {each["assertion"]["text"]: each["key"] for each in table["claims"]}
        rows = (
            {"on": "passage", "claim": keys[row["claim"]]}
            | {name: row[name] for name in ("record", "quote", "direction")}
            for row in table["evidence"]
        )
        self.judge(*rows).raise_for_status()

    def table(self, name):
        with (self.folder / f"results/review.{name}.csv").open(encoding="utf-8-sig") as file:
            return [*csv.DictReader(file)]


def key(page, name):
    with page.expect_navigation():
        page.keyboard.press(name)


def test_the_example_in_the_pages(stack, databases, tmp_path):
    shutil.copytree(REPOSITORY / "docs/examples/falls-review", tmp_path, dirs_exist_ok=True)
    review, asked = Review(stack, tmp_path / "review.yaml"), len(databases.requests)
    here = f"/runs/{review.run['run_id']}"
    with chromium() as browser:
        with tab(browser, stack.home.record().url) as page:
            sign_in(page, stack.token("reviewer"))
            page.goto(here)
            press(page, "Approve")
            assert (review.look_again(), review.approve()) == ("screen", "pairs_open")
            screen_by_keyboard(page, here)
            assert review.look_again() == "confirm"
            confirm_in_the_pages(page, here)

            assert review.approve() == "blocked" and "Group D" in review.said("method")
            shown = stack.run("show", review.thread).stdout
            refused = stack.run("review", review.thread, "--approve", status=2).stderr
            for advice in (shown, refused):
                assert "--after-reading" in advice and "run the file again" not in advice
            page.goto(f"{here}/passages")
            page.get_by_role("link", name="nearly abolishes").click()
            page.get_by_label("Reason to exclude").fill("Retracted")
            press(page, "Exclude the report")
            assert (review.look_again(), review.approve()) == ("confirm", "conclusion_gate")
            assert "sleep" in review.said("conclusion") and "falls" not in review.said("conclusion")
            page.goto(here)
            look(page, "review")

        claims = [
            "Steadystep may reduce falls in older adults.",
            "Steadystep may improve sleep quality.",
        ]
        assert review.run_again(claims=claims) == "confirm"
        assert all(each["confirmed_by"] for each in review.get("evidence")["evidence"])
        assert "Wrote" in stack.run("review", review.thread, "--approve").stderr
        page = browser.new_page(offline=True)
        page.set_content((tmp_path / "results/review.html").read_text())
        expect(page.locator("body")).to_contain_text("2 support it and 1 contradicts it")
        expect(page.locator("svg")).to_contain_text("Records identified (n = 12)")
        look(page, "review-summary")

    outcomes = sorted(each["outcome"] for each in review.table("decisions"))
    assert (
        outcomes
        == ["duplicate"] * 2 + ["excluded"] * 5 + ["excluded_after_reading"] + ["included"] * 4
    )
    places = {
        (each["doi"][-1], each["section"], each["read_as"]) for each in review.table("evidence")
    }
    assert {("a", "Results", "full_text"), ("b", "Abstract / Results", "abstract_only")} <= places
    assert (tmp_path / "results/review.included.ris").read_text().count("TY  - ") == 4
    assert "outputs/prisma.svg" in zipfile.ZipFile(tmp_path / "results/review.crate.zip").namelist()
    assert len(databases.requests) == asked
    check_the_audit(stack, review, here)


def check_the_audit(stack, review, here):
    def said(*filters):
        return stack.run("audit", "search", "--thread", review.thread, *filters).stdout

    judged = said("--person", "reviewer", "--type", "judgements")
    assert all(f"({each}: " in judged for each in ("include", "exclude", "report excluded"))
    assert "Retracted" not in json.dumps(stack.events(review.thread))
    assert "approve the literature run at approve_strategy" in said("--type", "review.decided")
    name = next(iter(stack.http("GET", f"/v1/deliveries/{review.thread}").json()["files"]))
    with signed_in(stack, stack.token("reviewer", name="Library")) as client:
        saved = hashlib.sha256(client.get(f"{here}/output", params={"name": name}).content)
    assert saved.hexdigest()[:16] in said("--person", "Library", "--type", "downloads")
    assert "Owner downloaded the run's outputs" in said("--type", "downloads")


def screen_by_keyboard(page, here):
    page.goto(f"{here}/duplicates")
    look(page, "review-duplicates")
    key(page, "k")
    expect(page.get_by_text("Kept apart by reviewer")).to_have_count(1)
    page.goto(f"{here}/screen")
    title = page.locator("#record h2")
    first = title.inner_text()
    look(page, "review-screen")
    key(page, "e")
    key(page, "u")
    expect(title).to_have_text(first)
    key(page, "s")
    expect(title).not_to_have_text(first)
    while title.count():
        key(page, "i" if "Steadystep" in title.inner_text() else "2")
    key(page, "Enter")
    press(page, "Approve")


def confirm_in_the_pages(page, here):
    page.goto(f"{here}/passages")
    expect(page.get_by_text("Machine proposal")).to_have_count(5)
    look(page, "review-evidence")
    while page.get_by_text("Machine proposal").count():
        before = page.get_by_text("Machine proposal").count()
        page.get_by_role("button", name="Confirm").first.click()
        expect(page.get_by_text("Machine proposal")).to_have_count(before - 1)
    page.get_by_role("link", name="classes to prevent falls").click()
    page.get_by_label("Quote").fill("All participants were still attending")
    press(page, "Add the quote")
    expect(page.get_by_role("alert")).to_contain_text("aren't in the text")
    page.get_by_label("Quote").fill("Nine in ten participants were still attending")
    page.get_by_label("Direction").select_option("neutral")
    press(page, "Add the quote")
    expect(page.locator("article mark")).to_have_count(2)
    look(page, "review-paper")


def trial(number, result):
    return Work(
        id=str(number),
        pmid=str(number),
        doi=f"10.5555/trial.{number}",
        title=f"Zorbex for {['coughs', 'wheeze in winter', 'hay fever at night'][number - 1]}",
        authors=(f"Group {'XYZ'[number - 1]}",),
        year=2018 + number,
        abstract=f"We randomly assigned 300 adults to Zorbex or placebo. {result}",
        types=("Randomized Controlled Trial",),
    )


def test_a_search_from_the_terminal(stack, databases, tmp_path):
    databases.works = [
        trial(1, "Zorbex significantly reduced cough compared with placebo (p = 0.01)."),
        trial(2, "Cough did not differ significantly between Zorbex and placebo."),
        trial(3, "Nothing else was measured."),
    ]
    written = {"question": "Does Zorbex reduce cough?", "concepts": {"drug": ["Zorbex"]}}
    review = Review(
        stack, tmp_path / "review.yaml", **written, databases=["PubMed", "Europe PMC"], most_hits=2
    )
    assert review.stop == "approve_strategy" and not databases.asked("Zorbex")
    assert review.approve() == "blocked" and "most_hits" in review.said("data")
    assert (review.run_again(most_hits=9), review.approve()) == ("approve_strategy", "screen")
    assert review.approve() == "nothing_screened"

    keys = {each["work"]["pmid"]: each["key"] for each in review.get("records")["records"]}
    merged = review.get("pairs")["pairs"][0]
    review.command("separate", merged["record"]["key"], merged["other"]["key"])
    assert review.get("records")["counts"]["undecided"] == 4
    review.command("merge", merged["record"]["key"], merged["other"]["key"])
    inclusion = {"on": "record", "record": keys["1"], "verdict": "include"}
    assert review.judge(inclusion, token=stack.token("requester")).status_code == 403
    assert review.judge(inclusion, inclusion | {"record": "none"}).status_code == 422
    assert review.get("records")["counts"]["include"] == 0
    review.command("include", keys["1"], keys["2"])
    assert (review.approve(), review.approve()) == ("confirm", "method_gate")
    assert "1 record unseen" in review.said("method")

    review.command("exclude", "--rest")
    assert (review.look_again(), review.approve()) == ("screen", "confirm")
    assert review.run_again(claims=["Zorbex may reduce cough."]) == "confirm"
    assert review.approve() == "blocked" and "no verified evidence" in review.said("conclusion")
    rows = {each["direction"]: each["id"] for each in review.get("evidence")["evidence"]}
    assert "machine proposal" in review.command("evidence").stdout
    review.command("confirm", rows["supports"])
    assert review.approve() == "conclusion_gate" and rows["contradicts"] in review.said(
        "conclusion"
    )
    review.command("quote", keys["2"], "contradicts", "Cough did differ", status=2)
    review.command("confirm", rows["contradicts"])
    assert review.approve() == "conclusion_gate" and "1 for and 1 against" in review.said(
        "conclusion"
    )
    assert review.approve() == "approved"
    assert review.judge(inclusion).json()["code"] == "run_over"

    finished, searches = review.thread, len(databases.asked("Zorbex"))
    stack.run("run", review.path)
    assert (tmp_path / "results/review.html").exists()
    assert review.run_again("--reopen", "screen") == "screen" and review.thread != finished
    assert [each.name for each in (tmp_path / "results").iterdir()] == ["superseded"]
    assert len([*tmp_path.glob("results/superseded/*/review.html")]) == 1
    assert review.run["literature"]["screening"]["include"] == 2
    assert len(databases.asked("Zorbex")) == searches
    assert (review.run_again("--fresh"), review.approve()) == ("approve_strategy", "screen")
    assert review.run["literature"]["screening"]["include"] == 0


def test_an_outage_while_fetching_is_told_and_can_be_made_good(stack, databases, tmp_path):
    databases.works = [trial(1, "Zorbex significantly reduced cough compared with placebo.")]
    written = {"question": "Does Zorbex reduce cough?", "queries": {"pubmed": "zorbex"}}
    review = Review(stack, tmp_path / "review.yaml", **written)
    assert review.approve() == "screen"
    review.command("include", review.get("records")["records"][0]["key"])
    databases.fail("/europepmc", 503)
    assert review.approve() == "confirm"
    databases.heal()
    review.confirm_all()
    assert review.approve() == "method_gate" and "--reopen screen" in review.said("method")
    assert review.run_again("--reopen", "screen") == "screen"
    assert (review.approve(), review.approve()) == ("confirm", "approved")


@needs_data
def test_five_real_exports(stack, tmp_path):
    exports = sorted((DATA / "literature/exports/multi_database_search").iterdir())
    imports = [{"path": str(e), "hits": int(e.name.split("_")[1].split(".")[0])} for e in exports]
    question = "Is problem gambling associated with lower quality of life?"
    short = [imports[0] | {"hits": 50}, *imports[1:]]
    review = Review(stack, tmp_path / "review.yaml", question=question, imports=short, offline=True)
    assert review.approve() == "blocked" and "50 hits were reported and 41" in review.said("data")
    assert review.run_again(imports=imports) == "screen"

    review.keep_pairs_apart()
    calls = (
        {"on": "record", "record": each["key"]}
        | {"verdict": "include" if "quality of life" in each["work"]["abstract"] else "exclude"}
        for each in review.get("records", limit=1000)["records"]
    )
    review.judge(*calls).raise_for_status()
    assert review.approve() == "confirm"
    review.confirm_all()
    assert review.approve() == "method_gate" and "Unknown" in review.said("method")
    assert review.approve() == review.run_again() == "approved"
    flow = review.run["literature"]["flow"]
    assert sum(flow["identified"].values()) == len(review.table("decisions")) == 645
    assert flow["abstract_only"] == flow["included"] == len(review.table("included")) > 0


def test_two_people_who_disagree_hold_the_step_until_one_resolves_it(stack, databases, tmp_path):
    databases.works = [trial(1, "Zorbex significantly reduced cough compared with placebo.")]
    written = {"question": "Does Zorbex reduce cough?", "queries": {"pubmed": "zorbex"}}
    review, second = Review(stack, tmp_path / "review.yaml", **written), stack.token("reviewer")
    assert review.approve() == "screen"
    record = review.get("records")["records"][0]["key"]

    def screen(verdict, token):
        return review.judge({"on": "record", "record": record, "verdict": verdict}, token=token)

    with ThreadPoolExecutor() as pool:
        assert all(
            e.is_success for e in pool.map(screen, ("include", "exclude"), ("owner", second))
        )
    assert review.approve() == "disagreements_open"
    assert review.get("records", shelf="disputed")["counts"]["disputed"] == 1
    (found,) = review.get("disagreements")["disagreements"]
    assert "reviewer: exclude" in review.command("disagreements").stdout
    side = [each["says"] for each in found["sides"]].index("include") + 1
    review.command("resolve", found["id"], str(side))
    audited = stack.run("audit", "search", "--thread", review.thread, "--type", "judgements")
    assert f"Owner resolved a disagreement (include: {record})" in audited.stdout
    late = {"disagreement": found["id"], "side": 3 - side}
    assert (
        stack.http("POST", f"/v1/literature/resolutions/{review.thread}", late).status_code == 409
    )
    assert review.approve() == "confirm"

    design = {"on": "report", "record": record, "study_type": "cohort"}
    review.judge(design, token=second).raise_for_status()
    review.confirm_all()
    with chromium() as browser, tab(browser, stack.home.record().url) as page:
        sign_in(page, second)
        page.goto(f"/runs/{review.run['run_id']}/passages")
        press(page, "Discard")
        expect(page.get_by_text("Disputed")).to_have_count(1)
        assert review.approve() == "disagreements_open"
        page.get_by_role("link", name="1 disagreement").click()
        look(page, "review-disagreements")
        page.get_by_role("button", name=": supports").click()
        expect(page.get_by_text("Resolved", exact=True)).to_have_count(2)
        page.goto(f"/runs/{review.run['run_id']}/records")
        expect(page.get_by_text("Excluded by reviewer")).to_have_count(1)
    assert review.approve() == review.run_again() == "approved"
    assert "reviewer: exclude" in review.table("decisions")[0]["judgements"]
    assert "reviewer: discard" in (tmp_path / "results/review.html").read_text()

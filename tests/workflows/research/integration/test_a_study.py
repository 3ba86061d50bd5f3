"""Research through the commands and the pages."""

import csv
import json
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, look, press, sign_in, tab
from tests.support.loopback import Reply
from tests.support.stack import eventually
from tests.workflows.research.spoilings import SPOILINGS
from tests.workflows.research.studies import invented

pytestmark = pytest.mark.slow

LOWER = "ENSG00000000010"


@pytest.fixture
def study():
    return invented(genes=150)


def attempts(run):
    return {each["name"]: each["attempt"] for each in run["steps"]}


def gates(run):
    return {name: each["status"] for name, each in run["gates"].items()}


def with_added_task(study):
    study.contract["task"] = "mean_counts"
    return study


def test_a_study_is_blocked_corrected_approved_killed_delivered_and_reproduced(
    stack, study, tmp_path
):
    study.samples = [f"{each}.bam" for each in study.samples]
    study.constraints["design_formula"] = "~ batch + dose"
    study.files["sets.gmt"] = "\t".join(["first ten", "", *study.genes[:10]]).encode()
    study.contract["inputs"]["gene_sets"] = "sets.gmt"
    first = stack.json("run", study.save(tmp_path))
    thread = first["thread_id"]
    assert (first["status"], gates(first)) == ("paused_for_human_review", {"data": "needs_review"})

    shown = stack.json("studies", "preview", thread, "--output", tmp_path / ".seen")
    assert stack.events(thread, "file.downloaded")[-1]["data"]["what"] == "previews"
    assert [Path(each).read_bytes()[1:4] for each in shown["data"]["figures"]] == [b"PNG"] * 3

    blocked = stack.json("review", thread, "--approve", "--comment", "Same samples.")
    assert (blocked["status"], gates(blocked)) == (
        "blocked",
        {"data": "passed", "method": "blocked"},
    )
    assert [each["name"] for each in blocked["steps"] if each["result"] == "rejected"] == ["design"]
    assert attempts(blocked)["analyse"] == 0 and not (tmp_path / "results").exists()
    assert stack.http("GET", f"/v1/deliveries/{thread}").status_code == 409

    study.constraints["design_formula"] = "~ batch + group"
    stack.run("run", study.save(tmp_path), "--detach")
    pipeline = stack.process("pipeline")
    (analysis,) = eventually(pipeline.children)
    pipeline.kill()
    eventually(lambda: not analysis.is_running() or analysis.status() == "zombie")
    done = stack.run("run", tmp_path / "study.yaml", "--json")
    run = json.loads(done.stdout)
    assert (run["thread_id"], run["status"]) == (thread, "approved") and "analyse" in done.stderr
    again = {name for name, attempt in attempts(run).items() if attempt > 1} - {"analyse"}
    assert again == {"explore", "design", "method_gate"}

    rows = [*csv.DictReader((tmp_path / "results/de.tsv").read_text().splitlines(), delimiter="\t")]
    assert [*rows[0]] == [
        "gene_id",
        "baseMean",
        "log2FoldChange",
        "lfcSE",
        "stat",
        "pvalue",
        "padj",
    ]
    assert [round(float(each["log2FoldChange"])) for each in rows[:20]] == [3] * 10 + [-3] * 10
    assert "first ten\thigher\t10\t10" in (tmp_path / "results/de.enrichment.tsv").read_text()
    with zipfile.ZipFile(tmp_path / "results/de.crate.zip") as crate:
        graph = {e["@id"]: e for e in json.loads(crate.read("ro-crate-metadata.json"))["@graph"]}
    assert {"@id": "https://w3id.org/ro/wfrun/workflow/0.5"} in graph["./"]["conformsTo"]
    assert graph["#run"]["instrument"] == graph["./"]["mainEntity"] == {"@id": "contract.yaml"}
    assert graph["#gate-1"]["disambiguatingDescription"] == "Approved. Same samples."
    assert graph["#software-pydeseq2"]["softwareVersion"] == "0.5.4"
    assert stack.json("reproduce", tmp_path / "results/de.crate.zip")["identical"]

    study.contract["claims"] = [f"Treatment causes lower {LOWER}."]
    claimed = stack.json("run", study.save(tmp_path))
    assert gates(claimed)["conclusion"] == "needs_review"
    assigned = {
        each["data"]["step"] for each in stack.events(claimed["thread_id"], "attempt.assigned")
    }
    assert assigned == {"explore", "interpret", "conclusion_gate"}
    assert claimed["study"]["contrast"] == "group: treated against control"
    assert (
        LOWER in stack.run("studies", "preview", claimed["thread_id"], TMPDIR=str(tmp_path)).stdout
    )
    # The earlier result is no longer where this run's would be.
    assert [each.name for each in (tmp_path / "results").iterdir()] == ["superseded"]
    look_at(stack, claimed, next(tmp_path.glob("results/superseded/*/qc.html")))


def drawn(page, gate):
    page.wait_for_load_state("load")
    images = page.locator(f"#{gate}-gate img:visible")
    return images.evaluate_all("all => all.filter(each => each.naturalWidth).length")


def look_at(stack, run, report):
    with chromium() as browser:
        with tab(browser, stack.home.record().url) as page:
            sign_in(page, stack.token("reviewer"))
            page.goto(f"/runs/{run['run_id']}")
            expect(page.locator("#conclusion-gate")).to_contain_text("causal wording")
            expect(page.locator("#contrast")).to_contain_text("treated against control")
            expect(page.locator("#conclusion-gate table")).to_contain_text(LOWER)
            assert drawn(page, "conclusion") == 5
            look(page, "study")
            press(page, "Approve")
            with page.expect_download() as saved:
                page.get_by_role("link", name="QC report").click()
            assert "Treatment causes" in saved.value.path().read_text()
        page = browser.new_page(offline=True)
        page.set_content(report.read_text())
        assert (
            page.evaluate("[...document.images].map(each => each.naturalWidth > 0)") == [True] * 5
        )
        look(page, "study-report")


def test_bad_contracts_are_refused_before_anything_runs(stack, study, tmp_path):
    study.contract["validation"] = ["sample IDs mach"]
    assert 'Is it "sample IDs match"?' in stack.run("run", study.save(tmp_path), status=2).stderr
    study.contract["outputs"]["result_table"] = "counts.tsv"
    assert "overwrite an input" in stack.run("run", study.save(tmp_path), status=2).stderr


def test_a_package_adds_a_task_and_a_check_and_the_export_is_scanned(stack, study, tmp_path):
    with_added_task(study).contract["validation"] = ["enough samples"]
    study.constraints["parameters"] = {"fewest": "9"}
    assert "There are only 8 samples." in stack.run("run", study.save(tmp_path)).stdout

    study.constraints["parameters"] = {"fewest": "8"}
    study.contract["dataset"] = {"citation": "Write to someone@example.org"}
    run = stack.json("run", study.save(tmp_path))
    assert run["gates"]["conclusion"]["findings"][-1]["check"] == "export_scan"
    assert run["status"] == "blocked" and not (tmp_path / "results").exists()


def test_a_download_needs_its_own_permission_and_a_checksum(stack, study, neighbours, tmp_path):
    archive = neighbours.archive
    archive.fail("counts", lambda _: Reply(body=study.contents()["counts.tsv"]))
    study.contract["inputs"]["expression_matrix"] = f"{archive.origin}/counts.tsv"
    path, without = study.save(tmp_path), stack.token("reviewer", without=["fetch"])

    assert "`fetch`" in stack.run("run", path, status=1, VOUCHLINE_TOKEN=without).stderr
    assert not archive.requests
    assert "no upstream checksum" in stack.run("run", path).stdout


def test_figures_of_patient_data_are_seen_by_who_decides_and_not_handed_out(stack, study, tmp_path):
    SPOILINGS["swapped_labels"].apply(study)
    study.contract["patient_data"] = True
    run = stack.json("run", study.save(tmp_path))
    address = f"/runs/{run['run_id']}"

    assert "preview" not in json.dumps(run)
    assert "export gate" in stack.run("studies", "preview", run["thread_id"], status=2).stderr
    with chromium() as browser:
        for without, figures in (([], 3), (["decide"], 0)):
            with tab(browser, stack.home.record().url) as page:
                sign_in(page, stack.token("reviewer", without=without))
                page.goto(address)
                expect(page.locator("#method-gate")).to_contain_text("but looks like control")
                assert drawn(page, "method") == figures
                answer = page.request.get(f"{address}/figure?name=method/library_sizes.png")
                assert answer.status == (200 if figures else 404)
                look(page, f"study-method-gate-{figures}")


async def test_patient_data_stays_with_the_workers_set_aside_for_it(stack, study, tmp_path):
    SPOILINGS["record_numbers"].apply(with_added_task(study))
    study.contract["patient_data"] = True
    run = stack.json("run", study.save(tmp_path))

    assert run["status"] == "completed"
    assert all(each["role"].startswith("restricted_") for each in run["steps"])
    query = "SELECT count(*) FROM store.artifacts WHERE key_id = $1"
    for role, sees_it in (("pipeline", False), ("connector", False), ("restricted_pipeline", True)):
        async with stack.database(role) as connection:
            assert bool(await connection.fetchval(query, run["run_id"])) == sees_it
    with zipfile.ZipFile(tmp_path / "results/de.crate.zip") as crate:
        assert not any(b"7700100" in crate.read(each) for each in crate.namelist())
    stack.run("studies", "erase", run["thread_id"])
    assert stack.http("GET", f"/v1/workflows/{run['thread_id']}").status_code == 410

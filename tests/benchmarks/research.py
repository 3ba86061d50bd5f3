"""The example studies against R's DESeq2, and against a bare PyDESeq2 script."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from tests.benchmarks.measuring import timed
from tests.support.data import DATA
from tests.support.stack import Stack
from tests.workflows.research import studies

SCRIPT = Path(__file__).with_name("contenders") / "plain_pydeseq2.py"
ROUNDS = 3


def measure():
    with (
        tempfile.TemporaryDirectory() as scratch,
        Stack(Path(scratch, "home")).running("--with", "research") as stack,
    ):
        time.sleep(5)
        return {name: _compared(stack, name, Path(scratch, name)) for name in studies.PUBLIC}


def script(study, folder, *most_genes):
    """On the files that `study.save` has written."""
    contrast = study.constraints.get("contrast", [study.tested, "treated", "untreated"])
    given = ["counts.tsv", "samples.tsv", study.constraints["design_formula"], *contrast]
    command = [sys.executable, SCRIPT, *given, "script.tsv", *map(str, most_genes)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def _compared(stack, name, folder):
    shutil.copytree(DATA / "rnaseq" / name, folder, copy_function=shutil.copyfile)
    folder.chmod(0o700)
    contract, study = shutil.copy(studies.example(name), folder), studies.public(name)
    study.save(folder)
    ours, bare, tables = [], [], set()
    for _ in range(ROUNDS):
        seconds, done = timed(script, study, folder)
        assert done.returncode == 0, done.stderr
        bare.append(seconds)
        seconds, (run, asked) = timed(_to_the_end, stack, contract)
        ours.append(seconds)
        tables.add(
            ((folder / f"results/{name}.tsv").read_bytes(), (folder / "script.tsv").read_bytes())
        )
    reference = pd.read_csv(next(folder.glob("ref_deseq2_*.csv.gz")), index_col=0)
    return {
        "status": run["status"],
        "a_person_was_asked": asked,
        "against_r": _agreement(folder / f"results/{name}.tsv", reference),
        "script_against_r": _agreement(folder / "script.tsv", reference),
        "seconds": {"ours": ours, "script": bare},
        "overhead": round(statistics.median(ours) / statistics.median(bare) - 1, 3),
        "same_tables_in_every_round": len(tables) == 1,
        "reproduction": stack.json("reproduce", folder / f"results/{name}.crate.zip")
        if name == "pasilla"
        else "not tried",
    }


def _to_the_end(stack, contract):
    run, asked = stack.json("run", contract, "--fresh"), []
    while run["status"] == "paused_for_human_review":
        waiting = next(e for e in run["gates"].values() if e["status"] == "needs_review")
        asked += [each["message"] for each in waiting["findings"] if each["status"] != "passed"]
        run = stack.json("review", run["thread_id"], "--approve")
    return run, asked


def _agreement(path, reference):
    table = pd.read_csv(path, sep="\t", index_col=0)
    found, known = ({*each.index[each.padj < 0.05]} for each in (table, reference))
    return {
        "genes": [len(table), len(reference)],
        "log2fc_r": round(table.log2FoldChange.corr(reference.log2FoldChange), 5),
        "jaccard": round(len(found & known) / len(found | known), 3),
    }

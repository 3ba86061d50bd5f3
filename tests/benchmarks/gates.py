"""Spoiled versions of the public studies, on a real stack and in a single ungated script.

With no stack or fit: how often the checks of the counts stop a clean subset, and a swapped one.
"""

import itertools
import statistics
import tempfile
from collections import Counter
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.measuring import timed
from tests.benchmarks.research import script
from tests.support.data import DATA
from tests.support.stack import Stack
from tests.workflows.research import studies
from tests.workflows.research.spoilings import BEFORE_THE_FIT, SPOILINGS, Spoiling
from vouchline_contracts.views.research import Manifest
from vouchline_workflows.research.roles.method_reviewer.domain.counts import raw_counts
from vouchline_workflows.research.roles.method_reviewer.domain.labels import label_findings
from vouchline_workflows.research.roles.method_reviewer.domain.method import enough_to_scale_by
from vouchline_workflows.research.roles.method_reviewer.domain.sexes import against_sheet
from vouchline_workflows.research.roles.pipeline.domain.designs import plan_of
from vouchline_workflows.research.study.artifacts import MethodSpec, Prepared, Sheet
from vouchline_workflows.research.study.contract import DIFFERENTIAL_EXPRESSION, Method
from vouchline_workflows.research.study.frames import packed

# Only whether the script stops is recorded, so it fits no more than these.
SCRIPTS_GENES = 500
# For each comparison in GSE96870, how many subsets are drawn with each size of group.
DRAWN = {2: 4, 3: 16, 4: 12, 6: 8}


def _infection_and_time(study):
    study.constraints["design_formula"] = "~infection+time"


def measure():
    aliased = Spoiling(_infection_and_time, "method", "rank", "blocked", "infection")
    with (
        tempfile.TemporaryDirectory() as scratch,
        Stack(Path(scratch, "home")).running("--with", "research") as stack,
    ):
        of_mice = {name: SPOILINGS[name] for name in BEFORE_THE_FIT} | {"infection+time": aliased}
        return {
            "pasilla": _gated(stack, "pasilla", SPOILINGS, Path(scratch, "pasilla")),
            "GSE96870": _gated(stack, "GSE96870", of_mice, Path(scratch, "GSE96870")),
            "script_on_pasilla": _ungated(Path(scratch, "script")),
            "subsets": subsets(),
        }


def subsets():
    chance, found = np.random.default_rng(17), {}
    for study in _subsets(chance):
        column, *levels = study.constraints["contrast"]
        tally = found.setdefault(" against ".join(levels), Counter())
        tally.update(clean=1, false_alarms=bool(_alarms(study)))
        rows = [np.flatnonzero(np.array(study.sheet[column]) == each) for each in levels]
        pair = [chance.choice(each) for each in rows]
        study.counts[:, pair] = study.counts[:, pair[::-1]]
        alarms, size = _alarms(study), "of_2" if min(map(len, rows)) == 2 else "of_3_or_more"
        tally[f"swaps_in_groups_{size}"] += 1
        tally[f"caught_in_groups_{size}"] += bool(alarms)
        tally[f"caught_by_clustering_in_groups_{size}"] += "sample_labels" in alarms
    total = sum(found.values(), Counter())
    return found | {"false_alarm_rate": round(total["false_alarms"] / total["clean"], 3)}


def _subsets(chance):
    """Every other one leaves the covariate out of its formula, as users do."""
    flies, mice = map(studies.public, studies.PUBLIC)
    flies.constraints["contrast"] = ["condition", "treated", "untreated"]
    drawn = [
        (flies, rows, flies.constraints["contrast"])
        for size in range(4, 8)
        for rows in itertools.combinations(range(7), size)
        if 2 <= sum(flies.sheet["condition"][n] == "treated" for n in rows) <= size - 2
    ]
    times = np.array(mice.sheet["time"])
    for levels in itertools.combinations(("Day8", "Day4", "Day0"), 2):
        drawn.append((mice, range(len(times)), ["time", *levels]))
        for size in Counter(DRAWN).elements():
            rows = [
                n for e in levels for n in chance.permutation(np.flatnonzero(times == e))[:size]
            ]
            drawn.append((mice, rows, ["time", *levels]))
    for number, (whole, rows, contrast) in enumerate(drawn):
        study = replace(whole, contract=deepcopy(whole.contract))
        study.keep([*rows])
        study.constraints["contrast"] = contrast
        covariate = study.sheet[study.constraints["design_formula"].split()[1]]
        is_estimable = len({*zip(covariate, study.sheet[study.tested], strict=True)}) > 2
        if number % 2 or not is_estimable:
            study.constraints["design_formula"] = f"~ {study.tested}"
        yield study


def _alarms(study):
    """The checks are called alone, since reading the files would take most of the time."""
    names, columns = study.samples, {name: tuple(cells) for name, cells in study.sheet.items()}
    prepared = Prepared(
        genes=study.genes,
        samples=names,
        pairs=dict(zip(names, names, strict=True)),
        values=packed(study.counts),
        sheet=Sheet(id_column=next(iter(columns)), ids=names, columns=columns),
    )
    method = Method(**{name: study.constraints[name] for name in ("design_formula", "contrast")})
    plan = plan_of(MethodSpec(task=DIFFERENTIAL_EXPRESSION, method=method), names, columns)
    said = dict(
        zip(("sample_labels", "outliers"), label_findings(prepared, plan, columns), strict=True)
    )
    said["counts"], said["sex"] = raw_counts(prepared, Manifest(files=())), against_sheet(prepared)
    said["size_factors"] = enough_to_scale_by(prepared, plan)
    return {check for check, answers in said.items() if any(e.status != "passed" for e in answers)}


def _gated(stack, name, spoilings, folder):
    clean, missed, seconds = studies.public(name), {}, []
    for title, spoiling in spoilings.items():
        study = clean.copy()
        if spoiling.gate == "conclusion":
            # They share a run, and with it the fit.
            spoiling.apply(study, **_genes(name))
            took, run = timed(stack.json, "run", study.save(folder))
        else:
            spoiling.apply(study)
            took, run = timed(stack.json, "run", study.save(folder), "--fresh")
            seconds.append(took)
        said = run["gates"].get(spoiling.gate, {}).get("findings", ())
        wanted = (spoiling.check, spoiling.status)
        if not any(
            (e["check"], e["status"]) == wanted and spoiling.says in e["message"] for e in said
        ):
            missed[title] = run["gates"]
    assert not (folder / "results").exists() or missed
    return {
        "spoiled": len(spoilings),
        "stopped_with_the_right_finding": len(spoilings) - len(missed),
        "missed": missed,
        "median_seconds_to_a_stop_before_the_fit": statistics.median(seconds),
    }


def _genes(name):
    table = pd.read_csv(next((DATA / "rnaseq" / name).glob("ref_deseq2_*.csv.gz")), index_col=0)
    return {"lower": table.stat.idxmin(), "same": table.padj.idxmax()}


def _ungated(folder):
    clean, errors, tables = studies.public("pasilla"), {}, []
    for title in BEFORE_THE_FIT:
        study = clean.copy()
        SPOILINGS[title].apply(study)
        study.save(folder)
        done = script(study, folder, SCRIPTS_GENES)
        if done.returncode:
            errors[title] = done.stderr.strip().splitlines()[-1][:120]
        else:
            tables.append(title)
    return {"stopped": errors, "wrote_a_table": tables}

"""How much of real eligibility text is understood, how right the verdicts are, and how fast.

Trials with an odd NCT number are held out, and so are the physician-labelled rows whose note's
SHA-256 ends in an odd digit: the grammar wasn't tuned on them.

`--sample SEED` prints 200 held-out rules that can rule a patient out beside their text, for someone
to read. `--quarter` chooses the trials, and `--skip` leaves out those of earlier samples, so that a
later draw can be of trials that nobody has read.
"""

import argparse
import hashlib
import json
import random
import time
from collections import Counter, defaultdict
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from tests.support.data import DATA
from tests.workflows.screening.criteria.patients import assess_case, terms
from vouchline_clinical.inputs import Item, read_patients, read_trials
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.inputs.trials import parse_trial
from vouchline_contracts.views.rule_text import describe
from vouchline_contracts.views.rules import can_be
from vouchline_workflows.screening.roles.catalog.domain import compile_trial
from vouchline_workflows.screening.roles.eligibility.domain import assess_trial
from vouchline_workflows.screening.roles.intake.domain import extract_facts

SYNTHEA_END = datetime(2021, 4, 1, tzinfo=UTC)
# A decisive verdict is a met or unmet inclusion, or a met exclusion.
DECISIVE = {"included": "met", "not included": "not_met", "excluded": "met"}
SAMPLED = ("studies.jsonl.gz", "oncology_partial.jsonl.gz", "more_partial.jsonl.gz")
RULES_OUT = {("inclusion", "not_met"), ("exclusion", "met")}


def share(part, whole):
    return round(part / whole, 3) if whole else None


def halves(is_held_out):
    return "all", "held_out" if is_held_out else "tuned"


def trials_in(name):
    read = read_trials([DATA / "trials" / name])
    return [parse_trial(each.content) for each in read if isinstance(each, Item)]


def is_held_out(compiled):
    return int(compiled.trial_id[-1]) % 2 == 1


def coverage(compiled_trials):
    counts = defaultdict(Counter)
    for compiled in compiled_trials:
        for criterion in compiled.criteria:
            for half in halves(is_held_out(compiled)):
                counts[f"{half}_with_registry_fields"][criterion.understood] += 1
                counts[half][criterion.understood] += criterion.origin == "text"
    return {
        name: {"criteria": tally.total()}
        | {how: share(n, tally.total()) for how, n in sorted(tally.items())}
        for name, tally in sorted(counts.items())
    }


def physician_labels():
    counts = defaultdict(Counter)
    with (DATA / "labelled" / "physician_criteria.jsonl").open(encoding="utf-8") as lines:
        for case in map(json.loads, lines):
            digest = hashlib.sha256(case["note"].strip().encode()).hexdigest()
            for half in halves(int(digest[-1], 16) % 2 == 1):
                counts[half].update(judged(case))
    return {
        half: {
            **tally,
            "agreement": share(tally["agreed"], tally["ours_decisive"]),
            "found": share(tally["agreed"], tally["theirs_decisive"]),
            "found_of_those_a_chart_can_settle": share(
                tally["agreed"], tally["theirs_decisive"] - tally["theirs_left_to_a_visit"]
            ),
        }
        for half, tally in sorted(counts.items())
    }


def judged(case):
    kind, theirs = case["kind"], DECISIVE.get(case["physician_label"])
    verdict = assess_case({key: case[key] for key in ("id", "kind", "criterion", "note")})
    ours = verdict.status
    is_decisive = ours == "met" or (kind, ours) in RULES_OUT
    return {
        "rows": 1,
        "ours_decisive": int(is_decisive),
        "theirs_decisive": int(theirs is not None),
        "agreed": int(ours == theirs),
        "theirs_left_to_a_visit": int(theirs is not None and verdict.reason == "needs_visit"),
        "wrongly_ruled_out": int((kind, ours) in RULES_OUT and (kind, theirs) not in RULES_OUT),
    }


def assessing(trials, compiled_trials):
    read = read_patients([DATA / "fhir" / "synthea-2019"])
    records = islice((parse_patient(e.content) for e in read if isinstance(e, Item)), 5)
    milliseconds = []
    for record in records:
        facts = extract_facts(record, SYNTHEA_END, terms())
        for trial, compiled in zip(trials, compiled_trials, strict=True):
            started = time.process_time()
            assess_trial(trial, compiled, facts, terms())
            milliseconds.append(1000 * (time.process_time() - started))
    milliseconds.sort()
    return {
        "mean": round(sum(milliseconds) / len(milliseconds), 2),
        "p99": round(milliseconds[len(milliseconds) * 99 // 100], 2),
    }


def measure():
    terms()
    trials = trials_in("studies.jsonl.gz")
    started = time.process_time()
    compiled = [compile_trial(trial, terms()) for trial in trials]
    seconds = time.process_time() - started
    legacy = (compile_trial(trial, terms()) for trial in trials_in("legacy_xml.tar.gz"))
    return {
        "trials": len(trials),
        "compile_cpu_seconds": round(seconds, 1),
        "assess_one_trial_cpu_ms": assessing(trials, compiled),
        "understood": coverage(compiled),
        "understood_in_legacy_records": coverage(legacy),
        "physician_labels": physician_labels(),
    }


def can_rule_out(criterion):
    binds_everyone = criterion.origin == "text" and criterion.cohort is None
    return binds_everyone and can_be(criterion.rule, criterion.kind == "exclusion")


def print_sample(seed, quarter, earlier):
    read = {line.partition("#")[0] for path in earlier for line in path.read_text().splitlines()}
    trials = {trial.trial_id: trial for name in SAMPLED for trial in trials_in(name)}
    rules = [
        (f"{trial_id}#{place}", criterion)
        for trial_id, trial in sorted(trials.items())
        if is_held_out(trial) and int(trial_id[3:]) // 2 % 4 == quarter and trial_id not in read
        for place, criterion in enumerate(compile_trial(trial, terms()).criteria)
        if can_rule_out(criterion)
    ]
    for name, criterion in random.Random(seed).sample(rules, 200):
        text = " ".join(criterion.text.split())
        print(name, criterion.kind, criterion.understood, text, "=>", describe(criterion.rule))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, metavar="SEED")
    parser.add_argument("--quarter", type=int, choices=range(4), default=0)
    parser.add_argument("--skip", type=Path, nargs="*", default=[], metavar="SAMPLE")
    options = parser.parse_args()
    if options.sample is None:
        print(json.dumps(measure(), indent=2))
    else:
        print_sample(options.sample, options.quarter, options.skip)

"""Worklists of Synthea patients for real trials, beside a plain report on age and diagnosis.

Each disease's trials are those that list it first, in the order of a hash of their ids. Two were
used in development, and the next two are held out.
"""

import hashlib
import re
import statistics
from datetime import UTC, datetime

from tests.benchmarks.plain_report import DISEASES, is_found, person
from tests.support.data import DATA
from vouchline_clinical.inputs import Rejection, read_patients, read_trials
from vouchline_clinical.inputs.patients import parse_patient
from vouchline_clinical.inputs.trials import parse_trial
from vouchline_clinical.site_terms import configured_terms
from vouchline_workflows.screening.models.fit import has_no_sign, rank_of
from vouchline_workflows.screening.roles.catalog.domain import compile_trial
from vouchline_workflows.screening.roles.eligibility.domain import assess_trial
from vouchline_workflows.screening.roles.intake.domain import extract_facts

AS_OF = datetime(2021, 4, 1, tzinfo=UTC)
FILES = ("studies.jsonl.gz", "more_partial.jsonl.gz", "legacy_xml.tar.gz")
SETS = {"development": slice(0, 2), "held_out": slice(2, 4)}


def measure():
    terms = configured_terms()
    patients = [
        (
            person(each.content["bundle"], AS_OF.date()),
            extract_facts(parse_patient(each.content), AS_OF, terms),
        )
        for each in read_patients(sorted(DATA.glob("fhir/synthea-*/*.json.gz")))
    ]
    read = read_trials([DATA / "trials" / name for name in FILES])
    trials = [parse_trial(each.content) for each in read if not isinstance(each, Rejection)]
    return {"patients": len(patients)} | {
        name: totals([compared(*each, patients, terms) for each in chosen(trials, places)])
        for name, places in SETS.items()
    }


def chosen(trials, places):
    usable = {each.trial_id: each for each in trials if each.conditions and each.criteria_text}
    ids = sorted(usable, key=lambda each: hashlib.sha256(each.encode()).digest())
    for listed, codes in DISEASES.items():
        own = [each for each in ids if re.fullmatch(listed, usable[each].conditions[0].lower())]
        yield from ((usable[each], codes) for each in own[places])


def compared(trial, codes, patients, terms):
    compiled = compile_trial(trial, terms)
    assessed = [
        (assess_trial(trial, compiled, facts, terms), is_found(someone, trial, codes))
        for someone, facts in patients
    ]
    left = [each for each in assessed if each[0].recommendation != "not_eligible"]
    left.sort(key=lambda each: rank_of(each[0]))
    listed = [found for candidate, found in left if not has_no_sign(candidate)]
    return {
        "trial": trial.trial_id,
        "target": compiled.target.in_english,
        "plain_report": sum(found for _, found in assessed),
        "not_ruled_out": len(left),
        "to_review": len(listed),
        "only_for_what_is_unread": sum(each.weakest_sign == "unread" for each, _ in left),
        "hidden": sum(found for _, found in left) - sum(listed),
        "found_and_listed": sum(listed),
        "found_at_the_top": sum(listed[: sum(listed)]),
    }


def totals(rows):
    counts = [name for name, value in rows[0].items() if isinstance(value, int)]
    too_long = [row for row in rows if row["to_review"] > 2 * row["plain_report"]]
    return {
        "trials": len(rows),
        **{name: sum(row[name] for row in rows) for name in counts},
        "median_length_over_plain": statistics.median(
            round(row["to_review"] / row["plain_report"], 2) for row in rows if row["plain_report"]
        ),
        "at_most_twice_as_long": len(rows) - len(too_long),
        "at_most_twice_apart_from_unread": sum(
            row["to_review"] - row["only_for_what_is_unread"] <= 2 * row["plain_report"]
            for row in rows
        ),
        "at_most_twice_without_targets": sum(
            row["not_ruled_out"] <= 2 * row["plain_report"] for row in rows
        ),
        "missing_the_goal": [row for row in rows if row in too_long or row["hidden"]],
    }

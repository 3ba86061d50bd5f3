"""Duplicates and screening order on labelled public sets, beside the tools in common use."""

import csv
import gzip
import math
import random
import statistics

from tests.benchmarks.measuring import timed
from tests.support.data import DATA
from vouchline_workflows.research.literature.duplicates import duplicates_in
from vouchline_workflows.research.literature.exports import read_export
from vouchline_workflows.research.literature.ranking import Ranker

LITERATURE = DATA / "literature"
BIB_DEDUPE = {
    "stroke": {"sensitivity": 0.994, "false_merges": 0},
    "haematology": {"sensitivity": 0.889, "false_merges": 1},
    "cytology_screening": {"sensitivity": 0.992, "false_merges": 0},
}
# WSS@95 of ASReview 3.0.8.
ASREVIEW = {
    "Antihistamines": -0.015,
    "UrinaryIncontinence": 0.425,
    "NSAIDS": 0.724,
    "Triptans": 0.631,
}
SEEDS = (0, 1, 2)


def duplicates() -> dict:
    figures = {
        name: _labelled_set(name) | {"bib_dedupe": theirs} for name, theirs in BIB_DEDUPE.items()
    }
    paths = sorted((LITERATURE / "exports" / "multi_database_search").iterdir())
    works = [work for path in paths for work in _works(path)]
    found = duplicates_in(works)
    counts = {"records": len(works), "removed": len(found.merges), "doubtful": len(found.doubtful)}
    return figures | {"multi_database_search": counts}


def screening() -> dict:
    figures = {}
    for name, theirs in ASREVIEW.items():
        path = LITERATURE / "screening" / f"{name}.csv.gz"
        with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
            labels = {
                row["record_id"]: row["label_included"] == "1" for row in csv.DictReader(file)
            }
        works = _works(path)
        ranker, included = Ranker(works), [labels[work.id] for work in works]
        saved = [round(_work_saved(ranker, included, seed), 3) for seed in SEEDS]
        figures[name] = {
            "wss95": round(statistics.mean(saved), 3),
            "seeds": saved,
            "asreview": theirs,
        }
    means = {
        key: round(statistics.mean(each[key] for each in figures.values()), 3)
        for key in ("wss95", "asreview")
    }
    return figures | {"mean": means}


def _works(path):
    return read_export(path.name, path.read_bytes()).works


def _labelled_set(name):
    """As bib-dedupe counts: a false merge is a publication of which no record is left."""
    folder = LITERATURE / "dedup" / name
    works = _works(folder / "records_pre_merged.csv.gz")
    with (folder / "merged_record_ids.csv").open(newline="") as file:
        groups = [row["merged_ids"].split(";") for row in csv.DictReader(file)]
    first = {each: group[0] for group in groups for each in group}
    publication = [first.get(work.id, work.id) for work in works]
    seconds, found = timed(duplicates_in, works)
    removed = {pair.other for pair in found.merges}
    left = [each for index, each in enumerate(publication) if index not in removed]
    missed = len(left) - len({*left})
    return {
        "records": len(works),
        "sensitivity": round(1 - missed / (len(works) - len({*publication})), 3),
        "missed": missed,
        "false_merges": len({*publication} - {*left}),
        "merged_into_another_publication": sum(
            publication[each.kept] != publication[each.other] for each in found.merges
        ),
        "doubtful": len(found.doubtful),
        "doubtful_that_are_duplicates": sum(
            publication[each.kept] == publication[each.other] for each in found.doubtful
        ),
        "seconds": seconds,
    }


def _work_saved(ranker, included, seed):
    """WSS@95. The two given records count neither as read nor as found."""
    chance = random.Random(seed)
    decided = {
        chance.choice([index for index, each in enumerate(included) if each == label]): label
        for label in (True, False)
    }
    wanted = math.ceil(0.95 * (sum(included) - 1))
    while sum(decided.values()) - 1 < wanted:
        best = ranker.order(decided)[0]
        decided[best] = included[best]
    return 0.95 - (len(decided) - 2) / (len(included) - 2)

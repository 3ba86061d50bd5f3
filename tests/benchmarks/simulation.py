"""The coordinator's simulation, over many more seeds than the tests take."""

from collections import Counter

from tests.support.simulation import simulate

SEEDS = 10_000


def measure():
    failed, statuses = [], Counter()
    for seed in range(SEEDS):
        try:
            statuses.update(run.status for run in simulate(seed).runs.values())
        except AssertionError:
            failed.append(seed)
    return {"seeds": SEEDS, "failed_seeds": failed, "runs": dict(statuses)}

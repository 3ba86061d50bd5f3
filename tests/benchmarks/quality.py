"""Everything that says how far the verdicts and the ranking can be trusted."""

from tests.benchmarks import criteria, ranking, verification


def measure():
    return {
        "criteria": criteria.measure(),
        "ranking": ranking.measure(),
        "verification": verification.measure(),
    }

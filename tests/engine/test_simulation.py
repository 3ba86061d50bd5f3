from tests.support.simulation import simulate
from vouchline_contracts import events


def test_the_rules_hold_and_every_run_settles_whatever_the_faults():
    statuses, refusals = set(), set()
    for seed in range(200):
        try:
            world = simulate(seed)
        except AssertionError as error:
            error.add_note(f"seed {seed}")
            raise
        statuses |= {run.status for run in world.runs.values()}
        refusals |= {e.data.reason for e in world.log if isinstance(e.data, events.InputRefused)}
    # Or the faults would be too mild to prove anything.
    assert statuses == {"approved", "rejected", "cancelled", "failed", "blocked"}
    assert refusals >= {"stale_attempt", "conflicting_result", "already_decided", "wrong_role"}

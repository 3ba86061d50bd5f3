"""Switches one safeguard off in each service that starts with this folder on its PYTHONPATH.

The product has no such switch. Only `./run bench ablation` puts this folder on the path.
"""

import os
import sys
from importlib import import_module


def deduplication():
    from vouchline_services.coordinator.batch import Batch

    Batch._first_sight = lambda *_: None


def attempt_checks():
    # The package has a function of the same name.
    decide = import_module("vouchline_services.coordinator.domain.decide")

    checked = decide._judge_step_report

    def take_as_current(run, emitter, report, now):
        decisions = checked(run, emitter, report, now)
        if any(getattr(each, "reason", None) == "stale_attempt" for each in decisions):
            return decide._judge_current_attempt(run, run.workflow.step(report.step), report, now)
        return decisions

    decide._judge_step_report = take_as_current


def verifier():
    from vouchline_contracts.views.assessments import Verification
    from vouchline_workflows.screening.roles.verifier import app

    app.verify = lambda *_: Verification(citations_checked=0)


def manifest_check():
    from vouchline_shared.work.executor import Executor

    Executor._refusal = lambda *_: None


if "serve" in sys.orig_argv and (safeguard := os.environ.get("TEST_SWITCH_OFF")):
    globals()[safeguard]()

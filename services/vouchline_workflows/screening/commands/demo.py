"""`demo`: one screening here, and a cohort for the browser."""

import sys
from uuid import uuid4

from vouchline_sdk.cli import Api, Port, print_run, run_path, say
from vouchline_sdk.stack import (
    DEFAULT_PORT,
    Home,
    is_free,
    is_running,
    serve_until_stopped,
    sign_in_link,
)
from vouchline_shared.errors import VouchlineError
from vouchline_shared.paths import home_dir
from vouchline_workflows.screening.commands.imports import send
from vouchline_workflows.screening.commands.worklists import wait_for
from vouchline_workflows.screening.models.worklists import CohortView
from vouchline_workflows.screening.review.demo import SCENARIO_TRIAL
from vouchline_workflows.screening.review.demo.clinic import clinic_bundles
from vouchline_workflows.screening.review.demo.resources import this_month


def demo(*, port: Port | None = None) -> None:
    """:param port: Default 8000, or a free one if that is taken."""
    home = Home(home_dir())
    if is_running(home, port, demo=True):
        raise VouchlineError("The stack is already running. Stop it with `down` first.")
    free = DEFAULT_PORT if is_free(DEFAULT_PORT) else 0
    serve_until_stopped(home, free if port is None else port, _give_tour, demo=True)


def _give_tour() -> None:
    api, thread_id = Api(), f"demo-{uuid4().hex[:6]}"
    bundles = [{"bundle": each} for each in clinic_bundles(this_month())]
    clinic = send(api, "patients", bundles, replace=True)
    # Named, because the same home may also hold a user's own patients.
    body = {"trial": SCENARIO_TRIAL, "patients": [each.id for each in clinic.receipts]}
    cohort = api.post(CohortView, "/v1/cohorts", body)
    wait_for(api, cohort)
    answer = api.call("POST", "/v1/workflows/eligible/start", {"thread_id": thread_id})
    print_run(api.settled(answer))
    sys.stdout.flush()
    address = api.url + run_path(thread_id)
    say(
        f"\nOr over HTTP:\n  curl {address}\n  curl {address}/resume"
        """ -H 'Content-Type: application/json' -d '{"approved": true}'"""
        f"\n\nA cohort of {cohort.members} synthetic patients awaits you. This link signs you in:"
        f"\n  {sign_in_link(api)}&next=/cohorts/{cohort.cohort_id}"
        "\n\nServing until Ctrl-C."
    )

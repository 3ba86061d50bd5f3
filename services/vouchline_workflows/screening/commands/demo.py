"""What `demo` does once the stack is ready: one screening here, and a cohort for the browser."""

import sys
from argparse import Namespace
from uuid import uuid4

from vouchline_services.cli.client import Api, run_path
from vouchline_services.cli.output import say
from vouchline_services.cli.runs import print_run
from vouchline_services.cli.tokens import sign_in_link
from vouchline_workflows.screening.commands.imports import send
from vouchline_workflows.screening.commands.worklists import wait_for
from vouchline_workflows.screening.models.worklists import CohortView
from vouchline_workflows.screening.review.demo import SCENARIO_TRIAL
from vouchline_workflows.screening.review.demo.clinic import clinic_bundles
from vouchline_workflows.screening.review.demo.resources import this_month


def give_tour(options: Namespace) -> None:
    api, thread_id = Api(), f"demo-{uuid4().hex[:6]}"
    bundles = [{"bundle": each} for each in clinic_bundles(this_month())]
    clinic = send(api, "patients", bundles, replace=True)
    # Named, because the same home may also hold a user's own patients.
    body = {"trial": SCENARIO_TRIAL, "patients": [each.id for each in clinic.receipts]}
    cohort = CohortView.model_validate(api.call("POST", "/v1/cohorts", body))
    wait_for(api, cohort)
    answer = api.call("POST", "/v1/workflows/eligible/start", {"thread_id": thread_id})
    print_run(api.settled(answer), options)
    sys.stdout.flush()
    address = api.url + run_path(thread_id)
    say(
        f"\nOr over HTTP:\n  curl {address}\n  curl {address}/resume"
        """ -H 'Content-Type: application/json' -d '{"approved": true}'"""
        f"\n\nA cohort of {cohort.members} synthetic patients awaits you. This link signs you in:"
        f"\n  {sign_in_link(api)}&next=/cohorts/{cohort.cohort_id}"
        "\n\nServing until Ctrl-C."
    )

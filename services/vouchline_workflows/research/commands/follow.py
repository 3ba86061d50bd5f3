"""Follows research to its next stop, and writes what it has delivered."""

import gzip
import os
import time
from functools import partial
from pathlib import Path

from vouchline_contracts.api import RunView
from vouchline_sdk.cli import Api, quoted, retry_while_unanswered, run_path, say
from vouchline_shared.errors import InputError
from vouchline_shared.inputs.project_files import checked, read_project
from vouchline_workflows.research.commands import earlier_outputs, reviews, studies
from vouchline_workflows.research.literature.protocol import ReviewProtocol
from vouchline_workflows.research.models.artifacts import Delivery
from vouchline_workflows.research.study.contract import Contract

FOLLOW_SECONDS = 1
OUTAGE_SECONDS = 120


def followed(api: Api, run: RunView) -> RunView:
    began, told = time.monotonic(), set()
    while run.status == "running":
        for step in run.steps:
            if step.status == "running" and (step.name, step.attempt, step.stage) not in told:
                told.add((step.name, step.attempt, step.stage))
                doing = ": ".join(filter(None, (step.name, step.stage))).replace("_", " ")
                say(f"{time.monotonic() - began:5.0f} s  {doing}")
        ask = partial(api.call, "GET", run_path(run.thread_id), wait=FOLLOW_SECONDS)
        run = RunView.model_validate(retry_while_unanswered(ask, OUTAGE_SECONDS))
    return run


def delivery_of(api: Api, run: RunView) -> Delivery:
    return api.get(Delivery, f"/v1/deliveries/{quoted(run.thread_id)}")


def write_outputs(api: Api, run: RunView) -> None:
    """The places come from the file on this machine, and never from the server."""
    if not (run.research and run.research.outputs):
        return
    path = Path(run.research.path)
    try:
        if run.study:
            places = studies.places_of(checked(Contract, read_project(path), path), path)
        else:
            places = reviews.places_of(checked(ReviewProtocol, read_project(path), path), path)
    except InputError as error:
        return say(f"No output was written, as the run's file can't be read here. {error}")
    files = delivery_of(api, run).files
    earlier_outputs.make_room(places, {name: each.content for name, each in files.items()})
    for name, file in files.items():
        place = places[name]
        place.parent.mkdir(parents=True, exist_ok=True)
        unfinished = place.with_name(f".{place.name}.{os.getpid()}")
        unfinished.write_bytes(
            gzip.compress(file.content, mtime=0) if place.suffix == ".gz" else file.content
        )
        unfinished.replace(place)
        say(f"Wrote {place}")

"""The pipeline builder's steps."""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys

from vouchline_contracts.views.research import Manifest
from vouchline_sdk.roles import Attempt, Done, Service, StepFailure, work
from vouchline_workflows.research.files import files_of
from vouchline_workflows.research.roles.pipeline.domain.designs import plan_of
from vouchline_workflows.research.roles.pipeline.domain.preparing import prepare
from vouchline_workflows.research.study.artifacts import (
    AnalysisPlan,
    DataSpec,
    Fit,
    MethodSpec,
    Prepared,
)
from vouchline_workflows.research.study.frames import columns_of


async def serve(service: Service) -> None:
    await work(service, {"prepare": _prepare, "design": _design, "analyse": _analyse}, slots=3)


async def _prepare(attempt: Attempt) -> Done:
    given = await attempt.read_together(DataSpec, Manifest)
    files = await files_of(attempt, given[Manifest])
    return Done(await attempt.write(await asyncio.to_thread(prepare, files, given[DataSpec].rules)))


async def _design(attempt: Attempt) -> Done:
    given = await attempt.read_together(MethodSpec, Prepared)
    plan = plan_of(given[MethodSpec], given[Prepared].samples, columns_of(given[Prepared]))
    return Done(await attempt.write(plan))


async def _analyse(attempt: Attempt) -> Done:
    given = await attempt.read_together(Prepared, AnalysisPlan)
    command = [sys.executable, "-m", "vouchline_workflows.research.roles.pipeline.fitting"]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("VOUCHLINE_")}
    # Its errors may quote the data.
    streams = (subprocess.PIPE, subprocess.PIPE, subprocess.DEVNULL)
    with subprocess.Popen(command, -1, None, *streams, env=environment, process_group=0) as child:  # noqa: ASYNC220
        try:
            fit = await asyncio.to_thread(
                _follow, child, given[Prepared], given[AnalysisPlan], attempt
            )
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
    return Done(await attempt.write(fit))


def _follow(
    child: "subprocess.Popen[bytes]", prepared: Prepared, plan: AnalysisPlan, attempt: Attempt
) -> Fit:
    assert child.stdin and child.stdout
    with contextlib.suppress(BrokenPipeError):
        child.stdin.write(f"{prepared.model_dump_json()}\n{plan.model_dump_json()}\n".encode())
        child.stdin.flush()
    for line in child.stdout:
        if not line.startswith(b"{"):
            attempt.stage = line.decode().strip()
        elif line.endswith(b"\n"):
            return Fit.model_validate_json(line)
    raise StepFailure("analysis_died")

"""`request`: what any NATS client would do to ask for a screening, and follow its outcome."""

import asyncio
import json
import sys
from pathlib import Path

import nats
from pydantic import ValidationError

from vouchline_contracts.api import Outcome, OutcomeReported, ScreeningRequested
from vouchline_contracts.topology import REQUESTER, inbox_prefix, outcome_subject
from vouchline_sdk.cli import as_json, print_json, trusted_by
from vouchline_sdk.stack import Credentials, Home
from vouchline_shared.errors import InputError, VouchlineError
from vouchline_shared.inputs.project_files import text_of
from vouchline_shared.paths import home_dir
from vouchline_workflows.screening.plugin import SCREENING_SUBJECT
from vouchline_workflows.screening.settings import RequesterSettings

PATIENCE_SECONDS = 300


def publish(file: Path | None = None, /) -> int:
    """:param file: Default: standard input."""
    try:
        written = file.read_bytes() if file else sys.stdin.buffer.read()
        fields = json.loads(text_of(written))
        request = ScreeningRequested.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"The request can't be read as JSON: {error}") from None
    given = RequesterSettings().requester_url
    url = given.get_secret_value() if given else None
    url = url or Credentials(home_dir() / "secrets").requester_url.read_text().strip()
    try:
        last = asyncio.run(_publish(url, request.id, json.dumps(fields).encode()))
    except (nats.errors.Error, TimeoutError) as error:
        raise VouchlineError(f"No answer over NATS: {error}") from None
    return {"refused": 2, "failed": 1}.get(last.status, 0)


async def _publish(url: str, request_id: str, event: bytes) -> Outcome:
    async def ignore(error: Exception) -> None:
        """The call that fails reports it."""

    client = await nats.connect(
        url.split(","),
        tls=trusted_by(Home(home_dir())),
        inbox_prefix=inbox_prefix(REQUESTER),
        error_cb=ignore,
        max_reconnect_attempts=2,
    )
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            subscription = await client.subscribe(outcome_subject(request_id))
            await client.jetstream().publish(SCREENING_SUBJECT, event)
            outcome: Outcome | None = None
            while outcome is None or outcome.status == "accepted":
                message = await subscription.next_msg(timeout=None)
                outcome = OutcomeReported.model_validate_json(message.data).data
                _print(outcome)
            return outcome
    finally:
        await client.close()


def _print(outcome: Outcome) -> None:
    if as_json():
        print_json(outcome)
    else:
        print(outcome.status + (f": {outcome.code}" if outcome.code else ""), flush=True)

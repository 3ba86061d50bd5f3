"""`audit verify` and `audit export`."""

import sys
from argparse import Namespace

from vouchline_contracts.api import AuditVerdict
from vouchline_services.cli.client import Api
from vouchline_services.cli.output import counted, print_json


def verify(options: Namespace) -> int:
    verdict = AuditVerdict.model_validate(Api().call("GET", "/v1/audit/verification"))
    if options.json:
        print_json(verdict)
    elif verdict.ok:
        print(f"The chain of {counted(verdict.events, 'event')} holds. Its head is {verdict.head}.")
    else:
        print(
            f"The chain is broken at event {verdict.first_bad}: it was changed, moved or removed."
        )
    return 0 if verdict.ok else 1


def export(options: Namespace) -> None:
    with Api().stream("GET", "/v1/audit/events", thread_id=options.thread) as response:
        for chunk in response.iter_bytes():
            sys.stdout.buffer.write(chunk)

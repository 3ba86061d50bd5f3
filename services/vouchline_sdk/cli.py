"""For a plugin's commands."""

from vouchline_services.cli.client import (
    WAIT_SECONDS,
    Api,
    Refused,
    Unanswered,
    quoted,
    retry_while_unanswered,
    run_path,
    trusted_by,
)
from vouchline_services.cli.hooks import RunFile, RunHooks, finish, print_run
from vouchline_services.cli.output import (
    as_json,
    console,
    harmless,
    print_json,
    print_result,
    program,
    progress_bar,
    say,
    table,
)
from vouchline_services.cli.values import Moment, Port, Positive, Whole, moment, read_by

__all__ = [
    "Api", "Moment", "Port", "Positive", "Refused", "RunFile", "RunHooks", "Unanswered",
    "WAIT_SECONDS", "Whole", "as_json", "console", "finish", "harmless", "moment",
    "print_json", "print_result", "print_run", "program", "progress_bar", "quoted", "read_by",
    "retry_while_unanswered", "run_path", "say", "table", "trusted_by",
]  # fmt: skip

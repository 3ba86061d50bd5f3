"""Screenings and drafts of protocols under `show` and `review`."""

from vouchline_contracts.api import RunView
from vouchline_contracts.model import Json
from vouchline_sdk.cli import RunHooks


class ScreeningHooks(RunHooks):
    def decision(self, run: RunView, digest: str | None) -> Json:
        """A second pause shows another assessment, so the user must say which they have read."""
        return {"digest": digest}

    def show(self, run: RunView, *, brief: bool) -> None:
        from vouchline_workflows.screening.commands.run_table import print_table

        print_table(run, brief=brief)

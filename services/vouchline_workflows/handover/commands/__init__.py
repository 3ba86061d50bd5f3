"""The commands of handovers."""

from vouchline_sdk import Command

_IN = f"{__name__}.handovers"

COMMANDS = (
    Command("handover", "Summarise a night, as known at a cutoff.", f"{_IN}:make"),
    Command("handovers", "Summaries that have been made."),
    Command("handovers show", "Print one again.", f"{_IN}:show"),
    Command(
        "handovers reproduce", "Make one anew from its snapshot, and compare.", f"{_IN}:reproduce"
    ),
    Command("handovers acknowledge", "Record that you have read one.", f"{_IN}:acknowledge"),
)

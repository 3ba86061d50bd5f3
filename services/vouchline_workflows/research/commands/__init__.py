"""The commands of studies and literature reviews."""

from vouchline_sdk import Command

_IN = __name__
_JUDGING = f"{_IN}.literature.judging"

COMMANDS = (
    Command("reproduce", "Rerun a crate, and compare.", f"{_IN}.reproducing:reproduce"),
    Command("studies", "Runs of delivery contracts."),
    Command("studies erase", "Make a study of patient data unreadable.", f"{_IN}.studies:erase"),
    Command("studies preview", "Save what the gates show.", f"{_IN}.previewing:preview"),
    Command("literature", "Literature reviews."),
    Command(
        "literature dedupe", "Find duplicates; needs no stack.", f"{_IN}.literature.dedupe:dedupe"
    ),
    Command(
        "literature verify", "Check a draft; needs no stack.", f"{_IN}.literature.verify:verify"
    ),
    Command("literature records", "List the records, likeliest first.", f"{_JUDGING}:records"),
    Command("literature include", "Include records.", f"{_JUDGING}:include"),
    Command("literature exclude", "Exclude records.", f"{_JUDGING}:exclude"),
    Command("literature duplicates", "List doubtful pairs and merges.", f"{_JUDGING}:duplicates"),
    Command("literature merge", "Make two records one.", f"{_JUDGING}:merge"),
    Command("literature separate", "Keep two records apart.", f"{_JUDGING}:separate"),
    Command("literature disagreements", "List where people differ.", f"{_JUDGING}:disagreements"),
    Command("literature resolve", "Settle a disagreement for one side.", f"{_JUDGING}:resolve"),
    Command("literature evidence", "Print the evidence table.", f"{_JUDGING}:evidence"),
    Command("literature confirm", "Confirm proposed passages.", f"{_JUDGING}:confirm"),
    Command("literature discard", "Take passages out of the table.", f"{_JUDGING}:discard"),
    Command("literature quote", "Add a passage.", f"{_JUDGING}:quote"),
)

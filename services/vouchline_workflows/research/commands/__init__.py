"""The commands of studies and literature reviews."""

from vouchline_sdk import Command

_IN = __name__
_REVIEW = f"{_IN}.literature.judgements"

COMMANDS = (
    Command("reproduce", "Rerun a crate, and compare.", f"{_IN}.reproduce:reproduce"),
    Command("studies", "Runs of delivery contracts."),
    Command("studies erase", "Make a study of patient data unreadable.", f"{_IN}.studies:erase"),
    Command("studies preview", "Save what the gates show.", f"{_IN}.preview:preview"),
    Command("literature", "Literature reviews."),
    Command(
        "literature dedupe", "Find duplicates; needs no stack.", f"{_IN}.literature.dedupe:dedupe"
    ),
    Command(
        "literature verify", "Check a draft; needs no stack.", f"{_IN}.literature.verify:verify"
    ),
    Command("literature records", "List the records, likeliest first.", f"{_REVIEW}:records"),
    Command("literature include", "Include records.", f"{_REVIEW}:include"),
    Command("literature exclude", "Exclude records.", f"{_REVIEW}:exclude"),
    Command("literature duplicates", "List doubtful pairs and merges.", f"{_REVIEW}:duplicates"),
    Command("literature merge", "Make two records one.", f"{_REVIEW}:merge"),
    Command("literature separate", "Keep two records apart.", f"{_REVIEW}:separate"),
    Command("literature disagreements", "List where people differ.", f"{_REVIEW}:disagreements"),
    Command("literature resolve", "Settle a disagreement for one side.", f"{_REVIEW}:resolve"),
    Command("literature evidence", "Print the evidence table.", f"{_REVIEW}:evidence"),
    Command("literature confirm", "Confirm proposed passages.", f"{_REVIEW}:confirm"),
    Command("literature discard", "Take passages out of the table.", f"{_REVIEW}:discard"),
    Command("literature quote", "Add a passage.", f"{_REVIEW}:quote"),
)

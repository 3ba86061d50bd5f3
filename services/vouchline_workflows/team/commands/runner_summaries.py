"""How many tests ran, from the summary that a runner prints."""

import re
from collections import Counter

from vouchline_contracts.views.team import Tally

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_WORDS = {
    "ran": "passed failed passing failing xpassed",
    "skipped": "skipped deselected xfailed ignored pending todo filtered",
}
# Lines that are made of "3 passed, 1 skipped": pytest, Jest and Vitest, Cargo, Mocha.
_LISTS = re.compile(
    r"(?m)^(?:=* ?(?:\d+ (?:x?passed|x?failed|skipped|deselected)\b.*|no tests ran) in [\d.]+s.*"
    r"| *Tests:? +\d+ (?:passed|failed|skipped|todo).*|test result: .*"
    r"| +\d+ (?:passing|failing|pending)\b.*)$"
)
# A total, and the parts of it that were skipped: unittest, Node, Maven, RSpec, Minitest, Go.
_TOTALS = (
    (r"^Ran (\d+) tests? in ", r"^(?:OK|FAILED) \(.*?skipped=(\d+)"),
    (r"^[#ℹ] tests (\d+)$", r"^[#ℹ] (?:skipped|todo) (\d+)$"),
    (r"Tests run: (\d+),.*Skipped: \d+$", r"Tests run: .*Skipped: (\d+)$"),
    (r"^(\d+) examples?, \d+ failure", r"^\d+ examples?, .* (\d+) pending"),
    (r"^(\d+) runs, \d+ assertions", r"^\d+ runs, .* (\d+) skips"),
    (r"^--- (?:PASS|FAIL|SKIP): ()", r"^--- SKIP: ()"),
)


def tally_in(output: str) -> Tally | None:
    """None where no runner that we know has told."""
    output, counts = _COLOUR.sub("", output).replace("\r", ""), Counter[str]()
    lines = _LISTS.findall(output)
    for number, word in re.findall(r"(\d{1,9}) ([a-z]+)", "\n".join(lines)):
        counts.update({name: int(number) for name in _WORDS if word in _WORDS[name].split()})
    is_told = bool(lines)
    for patterns in _TOTALS:
        total, skipped = ([int(n[:9] or 1) for n in re.findall(p, output, re.M)] for p in patterns)
        if total:
            is_told = True
            counts.update(ran=max(sum(total) - sum(skipped), 0), skipped=sum(skipped))
    return Tally(ran=counts["ran"], skipped=counts["skipped"]) if is_told else None

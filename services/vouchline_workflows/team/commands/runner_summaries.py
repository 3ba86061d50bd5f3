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
# Lines that name a skipped test: pytest, also with xdist, unittest, Go, Cargo, Node, Jest.
_SKIPPED = (
    r"^(\S+::.+?) (?:<- \S+ )?(?:SKIPPED|XFAIL)\b",
    r"^\[gw\d+\].*? (?:SKIPPED|XFAIL) (\S+::.+?) *$",
    r"^(\S+ \(\S+\)) \.\.\. skipped ",
    r"^ *--- SKIP: (\S+)",
    r"^test (.+) \.\.\. ignored",
    r"^ *(?:ok \d+ -|﹣) (.+?)(?: \([\d.]+ms\))? # ",
    r"^ *○ skipped (.+)",
)
# Only this line tells of a file that pytest skips whole.
_SKIPPED_IN = re.compile(r"(?m)^SKIPPED \[\d+\] ([^:\n]+):")


def skipped_in(output: str) -> Counter[str]:
    """The skipped tests that the runner names."""
    output = _COLOUR.sub("", output).replace("\r", "")
    names = Counter(name for each in _SKIPPED for name in re.findall(each, output, re.M))
    files = {name.partition("::")[0] for name in names}
    return names + Counter(each for each in _SKIPPED_IN.findall(output) if each not in files)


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

"""Whether a pass with skipped tests can be believed, given the base commit's run."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from vouchline_contracts.views.team import Tally
from vouchline_workflows.team.commands.repositories import ScratchClone
from vouchline_workflows.team.commands.runner_summaries import skipped_in

# Git reads it too.
_SKIP = r"importorskip|skiptest|skip(if|unless|now|f)? *\(|\.skip|xfail"
# A skip's condition, or an import that is tried first.
_GUARD = re.compile(rf"(?im)^.*(?:{_SKIP}).*(?:(?<=\()\n.*)?|^[ \t]+(?:import|from) .*")
_IMPORT = re.compile(r"(?m)^(?:from \S+ import \([^)]*|(?:import|from) .*|.*\brequire\(.*)")
_NEW_SKIP = re.compile(
    rf"(?i:{_SKIP})|\bx(?:it|test|describe)\b|\.(?:only|todo)\b|#\[ignore|@Disabled|@Ignore"
    r"|\bassume[A-Z]|\bskip:|^\s*(?:skip|pending)\b"
)


def why_skips_matter(
    scratch: ScratchClone, base: str, commit: str, before: Tally | None, now: Tally, *, failed: bool
) -> str | None:
    """`failed` is about the command on the base commit."""
    if before is None:
        return "On the base commit it doesn't say how many it skips."
    if now.skipped > before.skipped or now.ran < before.ran:
        return f"On the base commit it ran {before.ran} and skipped {before.skipped}."
    shows_work = failed or now.ran > before.ran
    if path := next(_skipping_the_work(scratch, base, commit, shows_work), None):
        return f"The base commit skips too, but a skip in {path} may hide this work's own test."
    return None


def why_skips_differ(
    scratch: ScratchClone, base: str, commit: str, before: str, now: str, skipped: int
) -> str | None:
    """Equal totals can hide one test skipped for another. `before` and `now` are the outputs."""
    names = skipped_in(now)
    if new := names - skipped_in(before):
        return f"On the base commit it doesn't skip {min(new)}."
    if names.total() < skipped:
        for path, line in scratch.added_lines(base, commit):
            if _NEW_SKIP.search(line):
                return f"It doesn't say which, and {path} has a skip that the base commit lacks."
    return None


def _skipping_the_work(
    scratch: ScratchClone, base: str, commit: str, shows_work: bool
) -> Iterator[str]:
    """A skip that names the work. Where no test shows the work, its whole file counts."""
    files, changed = scratch.files(commit), scratch.changed(base, commit)
    names = {part for path in changed for part in PurePosixPath(path).with_suffix("").parts}
    search = ("diff-tree", "-r", "-z", "--name-only", "-i", f"-G{_SKIP}")
    for path in filter(None, scratch.git(*search, scratch.git("mktree"), commit).split("\0")):
        text = scratch.text(files[path])
        if shows_work:
            text = _guards_in(text)
        if names & {*re.findall(r"[\w-]+", text)} or (path in changed and not shows_work):
            yield path


def _guards_in(text: str) -> str:
    """With the imports that they use."""
    guards = " ".join(each[0] for each in _GUARD.finditer(text))
    code = re.sub(r"'[^']*'|\"[^\"]*\"", "", guards)
    used = {*re.findall(r"\w+", code)} - {"import", "from", "as"}
    imports = (each for each in _IMPORT.findall(text) if used & {*re.findall(r"\w+", each)})
    return " ".join((guards, *imports))

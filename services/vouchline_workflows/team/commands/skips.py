"""Whether a pass with skipped tests can be believed, given the base commit's run."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from vouchline_contracts.views.team import Tally
from vouchline_workflows.team.commands.repositories import Scratch

# Git reads it too.
_SKIP = r"importorskip|skiptest|skip(if|unless|now|f)? *\(|\.skip|xfail"
# A skip's condition, or an import that is tried first.
_GUARD = re.compile(rf"(?im)^.*(?:{_SKIP}).*(?:(?<=\()\n.*)?|^[ \t]+(?:import|from) .*")


def why_skips_matter(
    scratch: Scratch, base: str, commit: str, before: Tally | None, now: Tally, *, failed: bool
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


def _skipping_the_work(scratch: Scratch, base: str, commit: str, shows_work: bool) -> Iterator[str]:
    """A skip that names the work. Where no test shows the work, its whole file counts."""
    files, changed = scratch.files(commit), scratch.changed(base, commit)
    names = {part for path in changed for part in PurePosixPath(path).with_suffix("").parts}
    search = ("diff-tree", "-r", "-z", "--name-only", "-i", f"-G{_SKIP}")
    for path in filter(None, scratch.git(*search, scratch.git("mktree"), commit).split("\0")):
        text = scratch.text(files[path])
        if shows_work:
            text = " ".join(each[0] for each in _GUARD.finditer(text))
        if names & {*re.findall(r"[\w-]+", text)} or (path in changed and not shows_work):
            yield path

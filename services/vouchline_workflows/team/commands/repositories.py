"""Git. Nothing here reads the configuration or the hooks of a checkout that a command has had."""

import hashlib
import os
import shutil
import stat
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from vouchline_contracts.views.team import Versions
from vouchline_shared.errors import VouchlineError
from vouchline_workflows.team.models.api import Part, Start
from vouchline_workflows.team.models.paths import covers

# Running a test leaves these, and a repository may not ignore them.
CACHES = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".coverage")
LITTER = (*CACHES, "node_modules/", "*.egg-info/", ".DS_Store", ".aider*")
_AUTHOR = {"NAME": "Vouchline", "EMAIL": "vouchline@localhost"}


class GitError(VouchlineError):
    pass


class MergeConflict(Exception):
    def __init__(self, task: str, paths: Sequence[str]) -> None:
        super().__init__(f"{task} clashes with what is merged so far, in {', '.join(paths)}.")
        self.task = task


def git(folder: Path, *arguments: str | Path, stdin: str = "", **settings: str) -> str:
    repository_settings = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
    environment = {k: v for k, v in os.environ.items() if k not in repository_settings}
    quiet = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
    try:
        done = subprocess.run(
            ["git", "-C", folder, *quiet, "-c", "core.quotePath=false", *arguments],
            input=os.fsencode(stdin),
            env=environment | settings,
            capture_output=True,
        )
    except FileNotFoundError:
        raise VouchlineError("Team tasks need git, which isn't installed.") from None
    if done.returncode:
        raise GitError(f"git {arguments[0]}: {done.stderr.decode(errors='replace').strip()}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def files_in(repository: Path, commit: str, **settings: str) -> dict[str, str]:
    """By path: its mode, its type and the id of its content."""
    lines = git(repository, "ls-tree", "-rz", "--full-tree", commit, **settings).split("\0")
    return {path: what for what, _, path in (each.partition("\t") for each in lines if each)}


def version_of(files: dict[str, str], patterns: Iterable[str]) -> str:
    patterns = list(patterns)
    covered = [item for item in files.items() if any(covers(each, item[0]) for each in patterns)]
    return hashlib.sha256(ascii(sorted(covered)).encode()).hexdigest()[:12]


def versions_of(
    files: dict[str, str], contracts: Sequence[str], fixtures: Sequence[str]
) -> Versions:
    return Versions(
        contract_version=version_of(files, contracts) if contracts else None,
        fixture_version=version_of(files, fixtures) if fixtures else None,
    )


class ScratchClone:
    """A private clone that borrows the user's objects. Commits are made here."""

    def __init__(self, repository: Path, folder: Path) -> None:
        self.repository = repository
        self.folder = folder
        # The user's git folder, which may lie outside the repository.
        self.lender = _borrowing(repository, folder, "--bare")
        (folder / "info").mkdir(exist_ok=True)
        (folder / "info" / "exclude").write_text("\n".join(LITTER))

    def git(self, *arguments: str | Path, stdin: str = "", **settings: str) -> str:
        return git(self.folder, *arguments, stdin=stdin, GIT_DIR=str(self.folder), **settings)

    def files(self, commit: str) -> dict[str, str]:
        return files_in(self.folder, commit, GIT_DIR=str(self.folder))

    def has(self, commit: str) -> bool:
        return self.git("cat-file", "--batch-check=%(objecttype)", stdin=commit) == "commit"

    def descends(self, commit: str, ancestor: str) -> bool:
        return not self.git("rev-list", "-1", ancestor, f"^{commit}", "--")

    def text(self, what: str) -> str:
        """Of an entry of `files`."""
        _, kind, digest = what.split(" ")
        return self.git("cat-file", "blob", digest) if kind == "blob" else ""

    def stored(self, text: str) -> str:
        """As an entry of `files`."""
        return "100644 blob " + self.git("hash-object", "-w", "--stdin", stdin=text + "\n")

    def tree_of(self, commit: str) -> str:
        return self.git("rev-parse", f"{commit}^{{tree}}")

    def merged(self, start: Start) -> str:
        """Every worker gets the same commit. Raises Clash."""
        commit = start.commit
        for each in (commit, *(part.commit for part in start.parts)):
            if not self.has(each):
                raise GitError(
                    f"{self.repository} no longer has the commit {each[:12]}."
                    " Run the plan again with --fresh."
                )
        for part in (each for each in start.parts if each.commit != each.base_commit):
            if self.descends(start.commit, part.commit):
                continue
            commit = part.commit if commit == part.base_commit else self._with(commit, part)
        return commit

    def check_out(self, commit: str, worktree: Path) -> None:
        """With a git folder of its own, so that a command can commit and reach no other branch."""
        _borrowing(self.folder, worktree, GIT_DIR=str(self.folder))
        git(worktree, "checkout", "--quiet", "-B", "vouchline-attempt", commit)

    def commit_of(self, worktree: Path, base: str, message: str) -> str:
        """All that is there now, whatever the command committed. `base` if nothing changed."""
        self._empty_index()
        self.git("read-tree", base)
        places = {"GIT_DIR": str(self.folder), "GIT_WORK_TREE": str(worktree)}
        git(worktree, "-c", "core.bare=false", "add", "--all", **places)
        before, after = self.files(base), self.files(self.git("write-tree"))
        self._stage(
            {
                path: what
                for path, what in before.items()
                if what != after.get(path)
                if {*CACHES} & {*path.split("/")} or _is_as_stored(worktree.resolve() / path, what)
            }
        )
        tree = self.git("write-tree")
        return base if tree == self.tree_of(base) else self._commit(tree, message, base)

    def overlaid(self, commit: str, newer: str, patterns: Sequence[str]) -> str:
        """`commit`, with the files that the patterns cover as `newer` has them."""

        def is_covered(path: str) -> bool:
            return any(covers(each, path) for each in patterns)

        files = {k: v for k, v in self.files(commit).items() if not is_covered(k)}
        files |= {k: v for k, v in self.files(newer).items() if is_covered(k)}
        return self.commit_with(files, commit, "Replay a regression case")

    def commit_with(self, files: dict[str, str], parent: str, message: str) -> str:
        self._empty_index()
        self._stage(files)
        return self._commit(self.git("write-tree"), message, parent)

    def changed(self, base: str, commit: str) -> list[str]:
        listed = self.git("diff-tree", "-r", "-z", "--name-only", "--no-renames", base, commit)
        return [each for each in listed.split("\0") if each]

    def diff(self, base: str, commit: str, *paths: str) -> str:
        return self.git("diff-tree", "-p", base, commit, "--", *paths, GIT_LITERAL_PATHSPECS="1")

    def added_lines(self, base: str, commit: str) -> Iterator[tuple[str, str]]:
        """With their files. Also those that a commit in between added, and a later one removed."""
        between = self.git("rev-list", "--no-merges", "--first-parent", commit, f"^{base}", "--")
        plain = ("diff-tree", "-p", "-U0", "--text", "-M", "--output-indicator-new=>")
        patches = self.git(*plain, base, commit)
        if between != commit:
            patches += "\n" + self.git(*plain, "--stdin", stdin=between + "\n")
        path = ""
        for line in patches.split("\n"):
            if line.startswith("+++ "):
                path = line[4:].strip('"\t').removeprefix("b/")
            elif line.startswith(">"):
                yield path, line[1:]

    def publish(self, commit: str, reference: str) -> None:
        """The only write to the user's repository."""
        self.git("update-ref", "refs/published", commit)
        options = ("--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules")
        git(self.repository, "fetch", *options, self.folder, f"refs/published:{reference}")

    def branch(self, commit: str, name: str) -> str:
        """Publishes the commit as a branch. One that the user has worked on stays as it is."""
        shown = "--format=%(refname:lstrip=2) %(objectname)"
        lines = git(self.repository, "for-each-ref", shown, "refs/heads").splitlines()
        taken = dict(each.split(" ") for each in lines)
        # Git can't have both the branch `a` and the branch `a/b`.
        first = f"vouchline{'-' if 'vouchline' in taken else '/'}{name}-{commit[:8]}"
        names = (first, *(f"{first}-{number}" for number in range(2, len(taken) + 2)))
        branch = next(each for each in names if taken.get(each, commit) == commit)
        if branch not in taken:
            self.publish(commit, f"refs/heads/{branch}")
        return branch

    def _with(self, commit: str, part: Part) -> str:
        self._empty_index()
        self.git("read-tree", "-i", "-m", "--aggressive", part.base_commit, commit, part.commit)
        if unmerged := self.git("ls-files", "-z", "--unmerged"):
            paths = {each.partition("\t")[2] for each in unmerged.split("\0") if each}
            raise MergeConflict(part.task, sorted(paths))
        date = self.git("log", "-1", "--no-show-signature", "--format=@%ct +0000", part.commit)
        when = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        return self._commit(
            self.git("write-tree"), f"Merge {part.task}", commit, part.commit, **when
        )

    def _commit(self, tree: str, message: str, *parents: str, **settings: str) -> str:
        who = {f"GIT_{role}_{k}": v for role in ("AUTHOR", "COMMITTER") for k, v in _AUTHOR.items()}
        after = (word for each in dict.fromkeys(parents) for word in ("-p", each))
        return self.git(
            "commit-tree", "--no-gpg-sign", *after, tree, stdin=message, **who | settings
        )

    def _stage(self, files: dict[str, str]) -> None:
        listed = "".join(f"{what}\t{path}\0" for path, what in files.items())
        self.git("update-index", "-z", "--index-info", stdin=listed)

    def _empty_index(self) -> None:
        (self.folder / "index").unlink(missing_ok=True)


def _borrowing(source: Path, folder: Path, *options: str, **settings: str) -> Path:
    """As `clone --shared`, which borrows nothing from a shallow source. Gives the lender."""
    asked = ("rev-parse", "--show-object-format", "--git-common-dir")
    algorithm, _, place = git(source, *asked, **settings).partition("\n")
    lender = (source / place).resolve()
    git(folder.parent, "init", "--template=", f"--object-format={algorithm}", *options, folder)
    own = folder if "--bare" in options else folder / ".git"
    (own / "objects" / "info" / "alternates").write_bytes(os.fsencode(lender / "objects") + b"\n")
    if (lender / "shallow").is_file():
        shutil.copyfile(lender / "shallow", own / "shallow")
    # Builds take their version from these.
    wanted = ("--format=create %(refname) %(objectname)", "refs/tags")
    if tags := git(source, "for-each-ref", *wanted, **settings):
        git(own, "update-ref", "--stdin", stdin=tags + "\n", GIT_DIR=str(own))
    return lender


def _is_as_stored(file: Path, what: str) -> bool:
    """Git would still change it, if it was committed before a rule on its line endings."""
    mode, _, digest = what.split(" ")
    if os.path.realpath(file) != str(file) or not file.is_file():
        return False
    content = file.read_bytes()
    blob = hashlib.new("sha1" if len(digest) == 40 else "sha256", b"blob %d\0" % len(content))
    blob.update(content)
    return (mode, digest) == (
        "100755" if file.stat().st_mode & stat.S_IXUSR else "100644",
        blob.hexdigest(),
    )

import subprocess

import pytest

from tests.workflows.team.teams import Repository
from vouchline_shared.credentials_scan import credential_in, without_credentials
from vouchline_workflows.team.commands.repositories import (
    GitError,
    MergeConflict,
    ScratchClone,
    files_in,
    git,
)
from vouchline_workflows.team.commands.task_files import handoff_in
from vouchline_workflows.team.models.api import Part, Start

# Invented, and put together here so that no scanner takes this file for a leak.
AWS_KEY = "AKIA" + "Q7" * 8


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repository")


def part(repository, name, files):
    base = repository.git("rev-parse", "HEAD")
    commit = repository.commit(files)
    repository.git("reset", "--hard", base)
    return Part(task=name, base_commit=base, commit=commit)


def test_every_worker_merges_to_the_same_commit_and_a_clash_names_its_task(repository, tmp_path):
    a, b, rival = (
        part(repository, *each)
        for each in [("a", {"a": "1"}), ("b", {"b": "1"}), ("rival", {"a/x": "2"})]
    )
    moved = repository.commit({"later": "1"})
    one, other = (ScratchClone(repository.path, tmp_path / name) for name in "xy")

    merged = one.merged(Start(commit=moved, parts=(a, b)))

    assert merged == other.merged(Start(commit=moved, parts=(a, b)))
    assert [*files_in(one.folder, merged)] == ["README", "a", "b", "later"]
    with pytest.raises(MergeConflict, match="rival clashes"):
        one.merged(Start(commit=moved, parts=(a, rival)))


def test_a_commands_own_git_settings_are_never_used(repository, tmp_path):
    scratch, worktree = ScratchClone(repository.path, tmp_path / "git"), tmp_path / "worktree"
    scratch.check_out(base := repository.git("rev-parse", "HEAD"), worktree)
    script = f"""git config filter.own.clean 'touch {tmp_path}/ran; cat'
        echo '* filter=own' > .gitattributes
        mkdir __pycache__; touch __pycache__/a 'é b'; rm README"""
    subprocess.run(["sh", "-c", script], cwd=worktree, check=True)

    commit = scratch.commit_of(worktree, base, "A change")

    assert scratch.changed(base, commit) == [".gitattributes", "README", "é b"]
    assert not (tmp_path / "ran").exists()


def test_a_secret_that_a_later_commit_removed_is_still_found(repository, tmp_path):
    base = repository.git("rev-parse", "HEAD")
    repository.commit({"a": f"++ {AWS_KEY}"})
    commit = repository.commit({"a": "clean"})

    added = ScratchClone(repository.path, tmp_path / "git").added_lines(base, commit)

    assert [path for path, line in added if credential_in(line)] == ["a"]


@pytest.mark.parametrize(
    "line",
    [
        AWS_KEY,
        "x" * 5000 + f" {AWS_KEY}",
        "-----BEGIN RSA " + "PRIVATE KEY-----",
        "ghp_" + "a1B2" * 9,
        'password = "' + 'r8Kq2mVx91Lp"',
        "API_TOKEN=" + "9f8e7d6c5b4a39281706",
        "postgres://app:" + "s3cr3tw0rd@db/x",
    ],
    ids=lambda line: line[-12:],
)
def test_a_credential_is_found_and_not_passed_on(line):
    assert credential_in(line)
    assert line not in without_credentials(f"before\n{line}\nafter")


@pytest.mark.parametrize(
    "line",
    [
        'password = os.environ["PASSWORD"]',
        'api_key = "your-key-here-123"',
        "sha256:" + "0123456789abcdef" * 4,
        "token = read_token_from_file_v2",
        "postgres://app:${PASSWORD}@db/x",
        "SECRET_NAME = 'database_password'",
    ],
)
def test_ordinary_code_is_no_credential(line):
    assert credential_in(line) is None


def test_a_clumsy_handoff_keeps_what_can_be_read():
    left = {"summary": ["a"], "confirmed_facts": "one", "assumptions": [{"b": 1}], "cost": "lots"}
    handoff = handoff_in(left)
    assert (handoff.facts, handoff.assumptions, handoff.cost.usd) == (("one",), ('{"b":1}',), None)


def attempt(path, folder, script):
    """Publishes what the script makes of HEAD, and gives the paths that a verifier sees changed."""
    base, scratch = git(path, "rev-parse", "HEAD"), ScratchClone(path, folder / "git")
    scratch.check_out(base, folder / "worktree")
    subprocess.run(["sh", "-ec", script], cwd=folder / "worktree", check=True)
    commit = scratch.commit_of(folder / "worktree", base, "A change")
    scratch.publish(commit, f"refs/vouchline/{commit}")
    verifier = ScratchClone(path, folder / "verifier")
    verifier.check_out(commit, folder / "clean")
    assert verifier.files(commit)
    return verifier.changed(base, commit)


@pytest.mark.parametrize(
    "making",
    [
        "clone --depth=1 {url} {path}",
        "worktree add --detach {path}",
        "clone --separate-git-dir={path}.git {url} {path}",
    ],
)
def test_any_kind_of_checkout_can_be_worked_on(repository, tmp_path, making):
    repository.commit({"old": "1"})
    repository.git("tag", "v1")
    path = tmp_path / "a copy"
    repository.git(*(w.format(url=repository.path.as_uri(), path=path) for w in making.split()))
    git(path, "checkout", "--detach")
    script = r"""git log; git describe --tags; mv old new; chmod +x README
        printf '\0\377' > binary; ln -s nowhere link"""

    assert attempt(path, tmp_path, script) == ["README", "binary", "link", "new", "old"]


def test_the_users_git_settings_stop_nothing(repository, tmp_path, monkeypatch):
    settings = "[clone]\ndefaultRemoteName = up\n[safe]\nbareRepository = explicit\n"
    (tmp_path / "settings").write_text(settings)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "settings"))

    assert attempt(repository.path, tmp_path, "touch a") == ["a"]


def test_what_git_or_a_test_run_rewrites_is_not_the_commands_change(repository, tmp_path):
    repository.commit({"run.bat": "a\r\n", "edited.bat": "a\r\n", "x/__pycache__/a.pyc": "1"})
    (repository.path / ".gitattributes").write_text("*.bat text eol=crlf")
    repository.git("add", ".gitattributes")
    repository.git("commit", "--message", "Without renormalising")
    script = "echo b >> edited.bat; echo 2 > x/__pycache__/a.pyc; touch .coverage"

    assert attempt(repository.path, tmp_path, script) == ["edited.bat"]


def test_moving_a_file_adds_no_secret(repository, tmp_path):
    base = repository.commit({"old": AWS_KEY})
    repository.git("mv", "old", "new")
    commit = repository.commit({})

    assert not [*ScratchClone(repository.path, tmp_path / "git").added_lines(base, commit)]


def test_the_results_branch_gives_way_to_the_users(repository, tmp_path):
    commit = repository.git("rev-parse", "HEAD")
    scratch = ScratchClone(repository.path, tmp_path / "git")
    repository.git("checkout", first := scratch.branch(commit, "plan"))
    assert scratch.branch(commit, "plan") == first == f"vouchline/plan-{commit[:8]}"

    own = repository.commit({"mine": "1"})
    assert repository.git("rev-parse", scratch.branch(commit, "plan"), first).split() == [
        commit,
        own,
    ]
    repository.git("branch", "--delete", f"{first}-2")
    repository.git("branch", "--move", "vouchline")
    assert repository.git("rev-parse", scratch.branch(commit, "other")) == commit


def test_a_commit_that_is_gone_is_named_with_the_way_out(repository, tmp_path):
    base = repository.git("rev-parse", "HEAD")
    start = Start(commit=base, parts=(Part(task="a", base_commit=base, commit="1" * 40),))
    with pytest.raises(GitError, match=r"111111111111.*--fresh"):
        ScratchClone(repository.path, tmp_path / "git").merged(start)

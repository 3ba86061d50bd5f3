import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.interface import commands
from vouchline_contracts.plugin import Command, Plugin
from vouchline_contracts.registry import Registry
from vouchline_services.cli import app, hooks, main, runs
from vouchline_services.cli.app import parse
from vouchline_services.cli.output import as_json

PAUSED = {
    "thread_id": "t 1",
    "run_id": "r",
    "workflow": "word_count",
    "status": "paused_for_human_review",
    "version": 3,
    "trace_id": None,
    "steps": [{"name": "count", "role": "counter", "status": "completed", "gate": "passed"}],
    "review": {"id": "i", "digest": "d"},
    "outputs": {"counts": {"words": 2, "first": "é\x1b[2J"}},
}


@pytest.fixture
def sent(monkeypatch):
    calls = []

    def call(_, method, path, body=None, **query):
        calls.append((method, path, body))
        return PAUSED | ({"status": "running"} if method == "POST" else {})

    monkeypatch.setattr(runs.Api, "__init__", lambda _: None)
    monkeypatch.setattr(runs.Api, "call", call)
    return calls


@pytest.fixture
def file(tmp_path):
    path = tmp_path / f"{'a' * 50}.yaml"
    path.write_text("workflow: word_count\ntask: count\ntext: one two\n")
    return path


def python(code, *arguments):
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(
    "text", ["- see the note", "-5", "-1,2", "", "007", "none", "true", '["a"]', '{"a": 1}', "a=b"]
)
def test_text_arrives_as_it_was_typed(text):
    override = ["--override", "T", "1", "met", text]
    command = parse(["review", text, "--refer", text, "--comment", text, *override, *override])
    assert command.args == (text,)
    assert command.keywords == {
        "refer": [text],
        "comment": text,
        "override": [("T", "1", "met", text)] * 2,
    }
    assert type(command.args[0]) is type(command.keywords["override"][0][3]) is str


@pytest.mark.parametrize("place", range(4))
def test_json_may_stand_anywhere(place):
    words = ["audit", "export", "t"]
    assert parse(words).args == ("t",) and not as_json()
    words.insert(place, "--json")
    assert parse(words).args == ("t",) and as_json()


def test_all_after_two_dashes_is_the_workers_command():
    own = ("agent", "--json", "-h", "--", "--once", "-p x", "--role")
    command = parse(["work", "--role", "a", "--role", "b", "--", *own])
    assert (command.args, command.keywords, as_json()) == (own, {"role": "b"}, False)
    assert {*map(type, command.args)} == {str}


def test_an_option_with_several_files_may_be_repeated():
    command = parse(["literature", "verify", "d", "--bibliography", "a", "b", "--bibliography=c"])
    assert [*command.keywords["bibliography"]] == [*map(Path, "abc")]


@pytest.mark.parametrize(
    "line",
    [
        *("", "--json", "audit", "audit nothing", "nothing", "--version", "show", "show a b"),
        *("show --thread a", "status --no-json", "up --no-demo", "up --port 65536"),
        *("up --replicas 9", "screen p --top 1.5", "screen p --near here", "trials import"),
        *("review t", "review t --approve --reject", "review t --comment --approve"),
        *("review t --approve --override a b c", "review t --approve --empty-refer"),
        *("retry t --delivered --not-delivered", "log --csv --fhir", "serve nobody"),
        *("queue --shelf top", "trials find --all", "literature verify d --bibliography"),
    ],
)
def test_a_wrong_command_line_is_bad_input(line, capsys):
    assert main(line.split()) == 2
    out, err = capsys.readouterr()
    assert not out and err.startswith("vouchline: ")


def test_every_command_has_help(capsys):
    for line in (each for each in commands() if " -" not in each):
        assert main([*line.split()[1:], "--help"]) == 0
        out = capsys.readouterr().out
        assert f"Usage: {line}" in out and "--json" in out and ":param" not in out


def test_no_flag_has_an_opposite_that_nobody_declared():
    assert [each for each in commands() if "--no-" in each or "--empty" in each] == [
        "vouchline work --no-sandbox"
    ]


@pytest.mark.parametrize("line", ["--help", "literature --help", "show t", "status"])
def test_only_the_chosen_command_is_imported(line):
    code = "import sys; from vouchline_services.cli.app import parse; parse(sys.argv[1:])"
    modules = python(f"{code}; print(*sys.modules)", *line.split()).stdout.split()
    assert "cyclopts" in modules
    assert not [each for each in modules if ".commands." in each or "vouchline_clinical" in each]


def test_bash_completes_commands_and_flags(capsys):
    assert main(["completion", "bash"]) == 0
    ask = "COMP_WORDS=(vouchline $@); COMP_CWORD=$#; _vouchline; echo ${COMPREPLY[@]}"
    script = f"{capsys.readouterr().out}\n{ask}"
    for typed, offered in (("trials im", "import"), ("review t --app", "--approve")):
        done = subprocess.run(["bash", "-s", *typed.split()], input=script, text=True, stdout=-1)
        assert done.stdout.split() == [offered]


def test_without_an_extra_only_its_commands_are_missing():
    code = (
        "import sys; sys.modules['rapidfuzz'] = None;"
        " from vouchline_services.cli import main; sys.exit(main())"
    )
    refused = python(code, "literature", "dedupe", "a.ris")
    assert refused.returncode == 1 and "install 'vouchline[research]'" in refused.stderr
    assert "keep-apart" in python(code, "completion", "zsh").stdout


def test_a_plugin_adds_commands_but_replaces_none(monkeypatch, capsys):
    def greet(name: str, /) -> int:
        print(f"Hello, {name}.")
        return 3

    def with_command(words):
        plugin = Plugin(name="outside", commands=(Command(words, "Greet.", greet),))
        monkeypatch.setattr(app, "registry", lambda: Registry([plugin]))

    with_command("audit greet")
    assert (main(["audit", "greet", "you"]), capsys.readouterr().out) == (3, "Hello, you.\n")
    with_command("status")
    assert parse(["status"]).func is not greet
    assert "Left out outside's `status`" in capsys.readouterr().err


def test_a_file_that_names_its_workflow_is_started_and_followed(file, sent, capsys):
    assert main(["run", str(file), "--thread-id", "t 1"]) == 0
    body = {"workflow": "word_count", "name": "a" * 40, "path": str(file), "thread_id": "t 1"}
    body |= {"fresh": False, "input": {"task": "count", "text": "one two"}}
    assert sent == [("POST", "/v1/runs", body), ("GET", "/v1/workflows/t%201", None)]
    out = capsys.readouterr().out
    assert "count  completed, gate passed" in out and "review 't 1' --approve" in out
    assert "counts:\n  words: 2\n" in out and "é" in out and "\x1b" not in out


def test_it_is_not_followed_when_detached_nor_sent_when_checked(file, sent, capsys):
    assert main(["run", str(file), "--check", "--json"]) == 0
    assert (json.loads(capsys.readouterr().out), sent) == ({"ok": True}, [])
    assert main(["run", str(file), "-d", "--json"]) == 0
    assert (json.loads(capsys.readouterr().out)["status"], len(sent)) == ("running", 1)


@pytest.mark.parametrize(
    ("content", "flags", "said"),
    [
        ("a: 1", [], '"plan:" or "task:" or "workflow:"'),
        ("workflow: [a]", [], "the name of a workflow"),
        ("workflow: a", ["--single"], "--single is not for"),
        ("plan: a", ["--reopen", "screen"], "--reopen is not for"),
        ("question: a", ["--reopen", "other"], "search, screen, confirm"),
    ],
)
def test_a_file_that_cannot_be_run_says_why(file, content, flags, said, capsys):
    file.write_text(content)
    assert main(["run", str(file), "--check", *flags]) == 2
    assert said in capsys.readouterr().err


def test_a_decision_is_for_the_present_pause_except_in_a_screening():
    run = hooks.RunView.model_validate(PAUSED)
    screening = run.model_copy(update={"workflow": "screening"})
    assert hooks.hooks_of(run).decision(run, None) == {"digest": "d"}
    assert hooks.hooks_of(screening).decision(screening, None) == {"digest": None}


def test_tls_is_turned_on_turned_off_or_left_as_it_was():
    given = [parse(["up", *flag]).keywords.get("tls") for flag in (["--tls"], ["--no-tls"], [])]
    assert given == [True, False, None]

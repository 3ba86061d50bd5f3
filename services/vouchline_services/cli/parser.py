"""The commands and their options. Each names its handler as "module:function"."""

import argparse
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from vouchline_contracts.topology import SERVICES

DEFAULT_PORT = 8000
TOKEN_ROLES = ("requester", "reviewer", "auditor", "worker", "admin")


class _Commands:
    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(self, name: str, handler: str, summary: str) -> Callable[..., Any]:
        """Returns the command's `add_argument`."""
        return self.parser(name, handler, summary).add_argument

    def parser(self, name: str, handler: str, summary: str) -> argparse.ArgumentParser:
        command = self._commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(handler=handler)
        _add_json(command, default=argparse.SUPPRESS)
        return command

    def group(self, name: str, summary: str) -> "_Commands":
        return _Commands(self._commands.add_parser(name, help=summary, description=summary))


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vouchline",
        description="Pre-screens patients for clinical trials. A person has the last word.",
    )
    _add_json(parser, default=False)
    commands = _Commands(parser)
    for add_commands in (_stack, _imports, _runs, _audit, _tokens, _upkeep, _offline, _operations):
        add_commands(commands)
    return parser


def _stack(commands: _Commands) -> None:
    option = commands.add("demo", "stack:demo", "start on synthetic data and screen a patient")
    option("--port", type=_port, help=f"default {DEFAULT_PORT}, or a free one if that is taken")
    option = commands.add("up", "stack:up", "start the stack on this machine")
    option("--demo", action="store_true", help="with synthetic cases that need no token")
    option("--tls", action="store_true", help="encrypt HTTP, NATS and PostgreSQL")
    option("--detach", "-d", action="store_true", help="return once ready")
    option("--port", type=_port, help=f"default {DEFAULT_PORT}; 0 picks a free one")
    commands.add("status", "stack:status", "show the stack's processes")
    commands.add("down", "stack:down", "stop the stack; its data stays")


def _imports(commands: _Commands) -> None:
    trials = commands.group("trials", "the catalogue of trials")
    option = trials.add("import", "imports:trials", "read registry records or site protocols")
    option("paths", metavar="PATH", nargs="+", type=Path)
    patients = commands.group("patients", "the register of patients")
    option = patients.add("import", "imports:patients", "read FHIR records or notes")
    option("paths", metavar="PATH", nargs="+", type=Path)
    option = patients.add("erase", "runs:erase", "make a patient's data unreadable, for good")
    option("patient", metavar="PATIENT_ID")


def _runs(commands: _Commands) -> None:
    option = commands.add("screen", "runs:screen", "screen one patient, up to the review")
    option("patient", metavar="FILE|PATIENT_ID")
    option("--trial", action="append", metavar="ID", help="assess this trial, whatever its status")
    option("--top", type=int, metavar="N", help="trials to find (10, or none beside --trial)")
    option("--as-of", type=moment, metavar="TIME", help="use only what was known by then")
    option("--thread-id", metavar="ID", help="your name for the run")
    option("--include-closed", action="store_true", help="offer trials that aren't recruiting")
    option("--supersedes", metavar="THREAD", help="the run that this one replaces")
    review = commands.parser("review", "runs:review", "approve or reject a paused run")
    review.add_argument("thread", metavar="THREAD")
    verdict = review.add_mutually_exclusive_group(required=True)
    verdict.add_argument("--approve", action="store_true")
    verdict.add_argument("--reject", action="store_true")
    option = review.add_argument
    option("--refer", action="append", metavar="TRIAL", help="default: those marked candidate")
    option("--comment", metavar="TEXT")
    option("--digest", help="decide only if the run still shows this")
    retry = commands.parser("retry", "runs:retry", "try a failed run's failed steps again")
    retry.add_argument("thread", metavar="THREAD")
    option = retry.add_mutually_exclusive_group().add_argument
    option("--delivered", action="store_const", const=True, help="the receiver has the referrals")
    option("--not-delivered", dest="delivered", action="store_const", const=False, help="it hasn't")
    for name, summary in (
        ("show", "show a run"),
        ("cancel", "end a run for good"),
        ("trace", "print the link to a run's trace, or its id"),
    ):
        commands.add(name, f"runs:{name}", summary)("thread", metavar="THREAD")
    commands.add("log", "runs:screening_log", "print the screening log")
    option = commands.add("request", "requests:publish", "publish a request event on NATS")
    option("file", metavar="FILE", nargs="?", type=Path, help="default: standard input")


def _audit(commands: _Commands) -> None:
    audit = commands.group("audit", "the immutable record of events")
    option = audit.add("verify", "audit:verify", "check the hash chain and its signatures")
    option("file", metavar="EXPORT", nargs="?", type=Path, help="check a whole export, offline")
    option("--key", metavar="FILE", type=Path, help="the audit's public key (secrets/audit.pub)")
    audit.add("parked", "audit:parked", "list the messages that could not be used")
    option = commands.add("explain", "audit:explain", "tell why a run stands as it does")
    option("thread", metavar="THREAD")
    option = audit.add("export", "audit:export", "print events, one JSON object a line")
    option("thread", metavar="THREAD", nargs="?")


def _tokens(commands: _Commands) -> None:
    tokens = commands.group("token", "tokens for the HTTP API")
    option = tokens.add("create", "tokens:create", "make a token; it is shown once")
    option("name", metavar="NAME")
    option("--role", required=True, choices=TOKEN_ROLES)
    option("--days", type=float, default=365, help="how long it is valid (365)")
    for kind, value in (("trial", "ID"), ("ward", "NAME"), ("patient", "PATIENT_ID")):
        option(f"--{kind}", action="append", metavar=value, help=f"limit it to this {kind}")
    option("--without", action="append", metavar="PERMISSION", help="such as download or send")
    tokens.add("list", "tokens:show_all", "list the tokens")
    tokens.add("revoke", "tokens:revoke", "end a token")("id", metavar="ID")
    commands.add("credentials", "tokens:credentials", "print addresses and tokens as shell exports")


def _upkeep(commands: _Commands) -> None:
    for name, summary in (
        ("backup", "write the data to one file, and its keys to another"),
        ("restore", "read a backup into a new home"),
    ):
        option = commands.add(name, f"upkeep:{name}", summary)
        option("data", metavar="FILE", type=Path)
        option("--keys", metavar="FILE", type=Path, help="default: FILE.keys")
    commands.add("rebuild", "upkeep:rebuild", "recreate run state from the audited events")
    option = commands.add("prune", "upkeep:prune", "remove what is past its retention")
    option("--run-days", type=_days, metavar="N", help="keep the state of ended runs this long")
    option("--audit-days", type=_days, metavar="N", help="keep audit events this long")


def _offline(commands: _Commands) -> None:
    criteria = commands.group("criteria", "trials' criteria as rules; needs no stack")
    option = criteria.add("compile", "criteria:compile_trials", "show the rule for each criterion")
    option("path", metavar="PATH", type=Path)
    option("--trial", metavar="ID", help="only this trial")
    option("--yaml", action="store_true", help="in the form that a person can edit")
    option = criteria.add("check", "criteria:check", "read edited rules back in plain English")
    option("path", metavar="FILE.yaml", type=Path)
    terms = commands.group("terms", "the terminology, and a site's additions; needs no stack")
    option = terms.add("add", "terms:add", "add a CSV, SSSOM or FHIR ValueSet file")
    option("path", metavar="FILE", type=Path)
    terms.add("remove", "terms:remove", "take an added file out")("name", metavar="NAME")
    terms.add("show", "terms:show", "print the version and the added files")
    terms.add("find", "terms:find", "print the concepts in a text")("words", nargs="+")
    evaluate = commands.group("eval", "run the assessor or the ranking on files; needs no stack")
    option = evaluate.add("criteria", "evaluation:criteria", "assess criterion-patient pairs")
    option("cases", metavar="CASES.jsonl", type=Path)
    option = evaluate.add("retrieval", "evaluation:retrieval", "rank trials, as a TREC run")
    option("trials", metavar="TRIALS", type=Path)
    option("patients", metavar="PATIENTS.jsonl", type=Path)


def _operations(commands: _Commands) -> None:
    option = commands.add("serve", "operations:serve", "run one service, set up by its environment")
    option("role", choices=list(SERVICES))
    setup = commands.group("setup", "steps of a deployment without the launcher, as under Compose")
    option = setup.add("secrets", "operations:secrets", "make the secrets and NATS configuration")
    option("--nats-listen", required=True, metavar="HOST:PORT")
    option("--nats-monitor", metavar="HOST:PORT")
    option("--nats-store", required=True, metavar="FOLDER")
    option("--nats-before-2.10", dest="old_nats", action="store_true", help="no fsync before acks")
    setup.add("servers", "operations:servers", "create the streams, tables, users and grants")


def _add_json(parser: argparse.ArgumentParser, default: object) -> None:
    parser.add_argument("--json", action="store_true", default=default, help="print only JSON")


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text} is not a port from 0 to 65535")
    return int(text)


def _days(text: str) -> int:
    if not text.isdecimal() or int(text) > 36_500:
        raise argparse.ArgumentTypeError(f"{text} is not a number of days from 0 to 36500")
    return int(text)


def moment(text: str) -> datetime:
    """A bare date means the end of that day in UTC, so that the day's own results count."""
    try:
        is_date = len(text) <= len("2021-04-01")
        parsed = datetime.fromisoformat(f"{text}T23:59:59Z" if is_date else text.upper())
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is no time like 2021-04-01T08:00:00Z") from None
    if parsed.tzinfo is None:
        raise argparse.ArgumentTypeError(
            f"{text} has no time zone; add Z, or an offset like +02:00"
        )
    if not 1900 <= parsed.year <= 2999:
        raise argparse.ArgumentTypeError(f"{text} is not between the years 1900 and 2999")
    return parsed

"""The commands and their options."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from vouchline_services.cli.commands import Commands, add_json
from vouchline_services.cli.project_commands import literature, projects
from vouchline_services.cli.values import day_or_moment, days, extras, moment, place, port, positive
from vouchline_shared.plugins import registry

DEFAULT_PORT = 8000
TOKEN_ROLES = ("requester", "reviewer", "auditor", "worker", "admin")
SHELVES = ("to_review", "ruled_out", "unchanged", "stuck", "decided", "all")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="vouchline",
        description="Pre-screens patients for clinical trials. A person has the last word.",
    )
    add_json(parser, default=False)
    commands = Commands(parser)
    daily = (_stack, _trials, _patients, _runs, _worklists, _handovers, projects, literature)
    for add_commands in (*daily, _audit, _tokens, _upkeep, _offline, _operations):
        add_commands(commands)
    return parser


def _stack(commands: Commands) -> None:
    option = commands.add("demo", "stack:demo", "start on synthetic data and screen a patient")
    option("--port", type=port, help=f"default {DEFAULT_PORT}, or a free one if that is taken")
    option = commands.add("up", "stack:up", "start the stack on this machine")
    option("--demo", action="store_true", help="with synthetic cases that need no token")
    option("--tls", action="store_true", help="encrypt HTTP, NATS and PostgreSQL")
    option("--detach", "-d", action="store_true", help="return once ready")
    option("--port", type=port, help=f"default {DEFAULT_PORT}; 0 picks a free one")
    option(
        "--with",
        dest="extras",
        type=extras,
        metavar="NAME,…",
        help=f"more services: {', '.join(registry().extras)}, or an installed plugin",
    )
    option("--replicas", type=int, choices=range(1, 9), metavar="N", help="of each service (1)")
    option("--nats", metavar="URL[,URL…]", help="use the site's own, from now on")
    option("--postgres", metavar="URL", help="with --nats: the site's own, with a database's name")
    commands.add("status", "stack:status", "show the stack's processes")
    commands.add("down", "stack:down", "stop the stack; its data stays")


def _trials(commands: Commands) -> None:
    trials = commands.group("trials", "the catalogue of trials")
    option = trials.add("import", "imports:trials", "read registry records or site protocols")
    option("paths", metavar="PATH", nargs="+", type=Path)
    option = trials.add("sync", "imports:sync", "get what is new from ClinicalTrials.gov")
    option("--condition", action="append", metavar="TEXT")
    option("--id", action="append", metavar="NCT_NUMBER")
    option("--location", metavar="TEXT", help="such as a city or a country")
    option("--include-closed", action="store_true", help="also trials that aren't recruiting")
    option("--full", action="store_true", help="read everything again, not only changes")
    option = trials.add("find", "trials:find", "list trials by id, title or condition")
    option("words", metavar="WORD", nargs="*")
    option = trials.add("show", "trials:show", "show a trial's rules and versions")
    option("trial", metavar="TRIAL")
    option("--yaml", action="store_true", help="in the form that a person can edit")
    trials.add("drafts", "trials:drafts", "list the drafts that await approval")
    option = trials.add("correct", "trials:correct", "draft a new version, for `review` to approve")
    option("trial", metavar="TRIAL")
    option("--rules", type=Path, metavar="FILE.yaml", help="edited from `trials show --yaml`")
    option("--criteria", type=Path, metavar="FILE.txt", help="the amended text of the criteria")
    option("--thread-id", metavar="ID", help="your name for the run")


def _patients(commands: Commands) -> None:
    patients = commands.group("patients", "the register of patients")
    option = patients.add("import", "imports:patients", "read FHIR records or notes")
    option("paths", metavar="PATH", nargs="+", type=Path)
    option("--source", metavar="NAME", help="the system that the files' ids belong to")
    option("--replace", action="store_true", help="drop stored resources that the files lack")
    option = patients.add("fetch", "imports:fetch", "import from the site's FHIR server")
    option("ids", metavar="ID", nargs="*", help="as the server knows the patient")
    _add_group(option)
    option = patients.add("find", "worklists:find_patients", "search by name or record number")
    option("words", metavar="WORD", nargs="*")
    patients.add("duplicates", "duplicates:show", "list patients who may be one person")
    option = patients.add("merge", "duplicates:merge", "make two patients one, for good")
    option("patient", metavar="PATIENT_ID")
    option("other", metavar="INTO_ID", help="the patient who stays")
    option = patients.add("keep-apart", "duplicates:keep_apart", "say that they are two people")
    option("patient", metavar="PATIENT_ID")
    option("other", metavar="OTHER_ID")
    option = patients.add("erase", "runs:erase", "make a patient's data unreadable, for good")
    option("patient", metavar="PATIENT_ID")


def _runs(commands: Commands) -> None:
    option = commands.add("screen", "runs:screen", "screen one patient, up to the review")
    option("patient", metavar="FILE|PATIENT_ID")
    option("--trial", action="append", metavar="ID", help="assess this trial, whatever its status")
    option("--top", type=int, metavar="N", help="trials to find (10, or none beside --trial)")
    option("--as-of", type=moment, metavar="TIME", help="use only what was known by then")
    option("--thread-id", metavar="ID", help="your name for the run")
    option("--include-closed", action="store_true", help="offer trials that aren't recruiting")
    option("--supersedes", metavar="THREAD", help="the run that this one replaces")
    option("--near", type=place, metavar="LAT,LON", help="only trials that recruit near here")
    option("--within", type=float, metavar="KM", help="how near (100)")
    review = commands.parser("review", "runs:review", "approve or reject a paused run")
    review.add_argument("thread", metavar="THREAD")
    verdict = review.add_mutually_exclusive_group(required=True)
    verdict.add_argument("--approve", action="store_true")
    verdict.add_argument("--reject", action="store_true")
    option = review.add_argument
    option("--refer", action="append", metavar="TRIAL", help="default: those marked candidate")
    option("--comment", metavar="TEXT")
    option("--digest", help="decide only if the run still shows this")
    option(
        "--override",
        action="append",
        nargs=4,
        metavar=("TRIAL", "NUMBER", "met|not_met|unknown", "REASON"),
        help="your verdict on the criterion that `show` gives this number",
    )
    option(
        "--clear",
        action="append",
        type=positive,
        metavar="PART",
        help="an unread part, by the number that `show` gives it, that holds nothing in the way",
    )
    option = commands.add("evidence", "runs:evidence", "print the source behind a verdict")
    option("thread", metavar="THREAD")
    option("trial", metavar="TRIAL")
    option("number", metavar="NUMBER", type=positive, help="the criterion's, as `show` prints it")
    option("--citation", type=positive, default=1, metavar="N", help="which of its citations (1)")
    option("--lead", type=positive, metavar="N", help="one of its leads, in place of a citation")
    option = commands.add("unread", "runs:unread", "open a part of the record that wasn't read")
    option("thread", metavar="THREAD")
    option("part", metavar="PART", type=positive, help="its number, as `show` prints it")
    option("--entry", type=positive, default=1, metavar="N", help="which of its entries (1)")
    option("--save", type=Path, metavar="FILE", help="write the attachment to this new file")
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
    log = commands.parser("log", "runs:screening_log", "print the screening log")
    log.add_argument("--trial", metavar="ID")
    option = partial(
        log.add_mutually_exclusive_group().add_argument, dest="export", action="store_const"
    )
    option("--csv", const="/v1/screening-log.csv", help="for a spreadsheet")
    option("--fhir", const="/v1/referrals", help="the referrals, as ResearchSubject resources")
    option = commands.add("request", "requests:publish", "publish a request event on NATS")
    option("file", metavar="FILE", nargs="?", type=Path, help="default: standard input")


def _worklists(commands: Commands) -> None:
    option = commands.add("cohort", "worklists:cohort", "screen every patient for one trial")
    option("trial", metavar="TRIAL")
    option("--as-of", type=moment, metavar="TIME", help="use only what was known by then")
    option("--patient", action="append", metavar="PATIENT_ID", help="only these patients")
    _add_group(option)
    _add_listing(option)
    option = commands.add("cohorts", "worklists:cohorts", "list the cohorts, or show one")
    option("cohort", metavar="COHORT", nargs="?")
    _add_listing(option)
    _add_filters(option)
    option("--sign-off", metavar="DIGEST", help="accept the ruled-out ones, as they were shown")
    option("--comment", metavar="TEXT", help="with --sign-off")
    option("--close", action="store_true", help="cancel its undecided runs, and stop following it")
    option = commands.add("queue", "worklists:queue", "list the screenings that await review")
    option("--shelf", choices=SHELVES, default=SHELVES[0])
    option("--trial", metavar="ID")
    _add_filters(option)
    _add_listing(option)
    option = commands.add("assign", "worklists:assign", "say whose work a screening is")
    option("thread", metavar="THREAD")
    option("owner", metavar="me|nobody|NAME")


def _handovers(commands: Commands) -> None:
    option = commands.add("handover", "handovers:make", "summarise a night, as known at a cutoff")
    option("source", metavar="PATH|FHIR_URL", nargs="?", help="default: an import, or the site's")
    option("--patient", metavar="ID", help="the source's id, or an import's PATIENT_ID")
    option("--encounter", metavar="ID", help="default: the one under way at the cutoff")
    option("--ward", metavar="NAME", help="its imported patients at the cutoff")
    option("--cutoff", required=True, metavar="TIME")
    option("--timezone", metavar="ZONE", help="such as Asia/Shanghai")
    option("--hours", type=float, default=24, metavar="N", help="the window's length (24)")
    option("--whole-stay", action="store_true", help="with its intensive-care and emergency parts")
    option("--from", dest="others", action="append", metavar="SECTION=PATH|FHIR_URL")
    option("--live", action="store_true", help="read an imported patient from the site's servers")
    option("--on-failure", choices=("incomplete", "refuse"), default="incomplete")
    option("--thread-id", metavar="ID", help="your name for the run")
    option("--language", choices=("en", "zh"), default="en")
    handovers = commands.group("handovers", "summaries that have been made")
    for name, summary in (
        ("show", "print one again"),
        ("reproduce", "make one anew from its snapshot, and compare"),
        ("acknowledge", "record that you have read one"),
    ):
        option = handovers.add(name, f"handovers:{name}", summary)
        option("thread", metavar="THREAD")
        option("--language", choices=("en", "zh"), default="en")


def _add_group(option: Callable[..., Any]) -> None:
    option("--group", metavar="ID", help="the members of this Group on the FHIR server")
    option("--bulk", action="store_true", help="by a Bulk Data export: the Group's, or everyone's")


def _add_filters(option: Callable[..., Any]) -> None:
    option("--recommendation", choices=("candidate", "needs_information", "not_eligible"))
    option("--owner", metavar="me|nobody|TOKEN_ID")
    option("--search", metavar="TEXT", help="a name or a record number")
    option("--one-away", action="store_true", help="only one criterion stands in the way")


def _add_listing(option: Callable[..., Any]) -> None:
    option("--top", type=positive, default=25, metavar="N", help="how many to print (25)")
    option("--names", action="store_true", help="with names and record numbers")


def _audit(commands: Commands) -> None:
    audit = commands.group("audit", "the immutable record of events")
    option = audit.add("verify", "audit:verify", "check the hash chain and its signatures")
    option("file", metavar="EXPORT", nargs="?", type=Path, help="check a whole export, offline")
    option("--key", metavar="FILE", type=Path, help="the audit's public key (secrets/audit.pub)")
    option = audit.add("search", "audit:search", "find events, newest first")
    option("--thread", metavar="THREAD|RUN_ID")
    option("--type", help="such as review.accepted, approvals or downloads")
    option("--person", metavar="NAME|ID")
    option("--patient", metavar="PATIENT_ID")
    option("--since", type=day_or_moment, metavar="TIME")
    option("--until", type=moment, metavar="TIME")
    option("--before", type=positive, metavar="POSITION")
    option("--limit", type=positive, metavar="N", help="default 50")
    option = audit.add("lookup", "audit:look_up", "find the coded id for a record number")
    option("record_number", metavar="NUMBER")
    audit.add("parked", "audit:parked", "list the messages that could not be used")
    option = commands.add("explain", "audit:explain", "tell why a run stands as it does")
    option("thread", metavar="THREAD")
    option = audit.add("export", "audit:export", "print events, one JSON object a line")
    option("thread", metavar="THREAD", nargs="?")


def _tokens(commands: Commands) -> None:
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
    commands.add("sign-in", "tokens:sign_in", "print a link that signs a browser in")
    commands.add("credentials", "tokens:credentials", "print addresses and tokens as shell exports")


def _upkeep(commands: Commands) -> None:
    for name, summary in (
        ("backup", "write the data to one file, and its keys to another"),
        ("restore", "read a backup into a new home"),
    ):
        option = commands.add(name, f"upkeep:{name}", summary)
        option("data", metavar="FILE", type=Path)
        option("--keys", metavar="FILE", type=Path, help="default: FILE.keys")
    commands.add("rebuild", "upkeep:rebuild", "recreate run state from the audited events")
    option = commands.add("prune", "upkeep:prune", "remove what is past its retention")
    option("--run-days", type=days, metavar="N", help="keep the state of ended runs this long")
    option("--audit-days", type=days, metavar="N", help="keep audit events this long")


def _offline(commands: Commands) -> None:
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


def _operations(commands: Commands) -> None:
    option = commands.add("serve", "operations:serve", "run one service, set up by its environment")
    option("role", choices=list(registry().services))
    setup = commands.group("setup", "steps of a deployment without the launcher, as under Compose")
    option = setup.add("secrets", "operations:secrets", "make the secrets and NATS configuration")
    option("--nats-listen", required=True, metavar="HOST:PORT")
    option("--nats-monitor", metavar="HOST:PORT")
    option("--nats-store", required=True, metavar="FOLDER")
    option("--nats-before-2.10", dest="old_nats", action="store_true", help="no fsync before acks")
    option("--authorities", type=Path, metavar="FOLDER", help="of a site's CA certificates")
    setup.add("users", "operations:users", "write the users that a site's own servers need")
    option = setup.add("compose", "operations:compose", "print a Compose file with your plugins")
    option("--with", dest="extras", type=extras, default=(), metavar="NAME,…", help="the plugins")
    option("--package", action="append", default=[], help="what pip must add to the image")
    setup.add("servers", "operations:servers", "create the streams, tables, users and grants")

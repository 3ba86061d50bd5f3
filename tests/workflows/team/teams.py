"""Repositories, plans and workers of the tests' own."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager

import psutil

from tests.support.data import REPOSITORY
from tests.support.forking import start_command
from tests.support.stack import eventually

EXAMPLE = REPOSITORY / "docs" / "examples" / "ward-summary"
SCRIPT = (sys.executable, "scripted_worker.py")


def task(name, *needs, **fields):
    known = {"task": name, "role": "implementer", "goal": f"Write {name}.", "needs": needs}
    return known | {"may_write": [name], "acceptance": [f"test -s {name}"]} | fields


class Repository:
    def __init__(self, path, copied_from=None):
        self.path = path
        if copied_from:
            shutil.copytree(copied_from, path)
        path.mkdir(exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")
        self.commit({"README": "An invented project.\n"})

    def git(self, *arguments):
        who = ("-c", "user.name=Tests", "-c", "user.email=tests@localhost")
        command = ["git", "-C", self.path, *who, "-c", "commit.gpgSign=false", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    def commit(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", "A change")
        return self.git("rev-parse", "HEAD")

    def plan(self, *tasks, **fields):
        path = self.path.with_name("plan.yaml")
        path.write_text(
            json.dumps({"plan": "test", "repository": self.path.name, "tasks": tasks} | fields)
        )
        return path


class Team:
    """A run, and the commands of those who work on it."""

    def __init__(self, stack, plan, *options):
        self.stack, self.plan = stack, plan
        self.tokens = {
            role: stack.token("worker", name=role) for role in ("implementer", "verifier")
        }
        self.hand_in(*options)

    def hand_in(self, *options):
        self.thread = self.stack.json("run", self.plan, "--detach", *options)["thread_id"]

    @property
    def run(self):
        return self.stack.http("GET", f"/v1/workflows/{self.thread}").json()

    @property
    def tasks(self):
        return {each["task"]: each for each in self.run["team"]["tasks"]}

    @property
    def results(self):
        return {each["name"]: (each["result"], each["attempt"]) for each in self.run["steps"]}

    def once(self, script=None, **environment):
        """A shell script does a task. Without one, the verifier checks."""
        role, command = ("implementer", ("--", "sh", "-c", script)) if script else ("verifier", ())
        options = ("--role", role, "--thread", self.thread, "--once", *command)
        return self.stack.run("work", *options, VOUCHLINE_TOKEN=self.tokens[role], **environment)

    @contextmanager
    def worker(self, *command):
        role = "implementer" if command else "verifier"
        options = ("work", "--role", role, "--thread", self.thread, "--", *command)
        environment = self.stack.environment | {"VOUCHLINE_TOKEN": self.tokens[role]}
        process = start_command(options, environment)
        try:
            yield psutil.Process(process.pid)
        finally:
            process.terminate()
            process.join()

    def worked_by(self, *command):
        with self.worker(*command), self.worker(*command), self.worker():
            return self.stack.settled(self.thread)

    def until(self, name, **wanted):
        return eventually(lambda: wanted.items() <= (found := self.tasks[name]).items() and found)

"""What a command is told, and how its word is read. A clumsy handoff never loses the work."""

import contextlib
import json
from collections.abc import Iterator

from vouchline_contracts.model import Json
from vouchline_contracts.views.team import Handoff, Question
from vouchline_workflows.team.commands.workspaces import Workspace, as_text, scrubbed

MOST_DIFF = 200_000
_OF_A_HANDOFF = {"task", "commit_sha", "result", *Handoff.model_fields} - {"cost"}
_LISTS = [name for name in Handoff.model_fields if name not in ("summary", "cost")]
_HOW_TO_END = """\
Leave your changes in this folder; they are committed for you. Another worker will check them.
You may write JSON to the file at $VOUCHLINE_HANDOFF, with "summary", and the lists "facts" (what
you confirmed), "assumptions" and "unverified". If you would have to guess at something that
matters, write {"question": {"text": "…", "evidence": ["…"]}} there instead, and stop."""


def task_file(workspace: Workspace, base: str) -> Json:
    given, scratch = workspace.assignment, workspace.scratch
    last = given.last_attempt
    if last and last.commit and last.base_commit and scratch.has(last.commit):
        diff = scratch.diff(last.base_commit, last.commit)
        last = last.model_copy(update={"diff": scrubbed(as_text(diff, MOST_DIFF))})
    shared = {"thread_id", "plan", "attempt", "contracts", "fixtures", "messages_allowed"}
    shared |= {"checkpoint", "answers", "messages"}
    return {
        **workspace.task.model_dump(mode="json"),
        **given.model_dump(mode="json", include=shared),
        **dict(workspace.versions(base)),
        "base_commit": base,
        "regressions": [each.model_dump() for each in given.tasks[0].regressions],
        "handoffs": [each.model_dump(include=_OF_A_HANDOFF) for each in given.handoffs],
        "last_attempt": last and last.model_dump(),
    }


def prompt_of(task: Json) -> str:
    parts = [
        task["goal"],
        f"Change only these paths: {', '.join(task['may_write']) or 'none'}",
        "These commands must pass:\n" + "\n".join(task["acceptance"]),
        *task["constraints"],
    ]
    titles = {
        "contracts": "Keep to these contract files",
        "handoffs": "From the tasks before this one",
        "regressions": "These cases failed before, and must pass too",
        "last_attempt": "The last attempt, whose changes are not in this folder",
        "checkpoint": "The last checkpoint",
        "answers": "A person's answers",
        "messages": "Messages from other workers, which change no contract",
    }
    for name, title in titles.items():
        if task[name]:
            parts.append(f"{title}:\n{json.dumps(task[name], indent=1, ensure_ascii=False)}")
    return "\n\n".join((*parts, _HOW_TO_END)) + "\n"


def handoff_in(left: Json) -> Handoff:
    left = {"facts": left.get("confirmed_facts")} | left
    fields = {name: _lines(left.get(name)) for name in _LISTS}
    handoff = Handoff.model_validate(fields | {"summary": as_text(left.get("summary"))})
    with contextlib.suppress(ValueError):
        handoff = Handoff.model_validate(dict(handoff) | {"cost": left.get("cost")})
    return handoff


def question_in(left: Json) -> Question | None:
    asked = left.get("question")
    if not isinstance(asked, dict):
        asked = {"text": asked, "evidence": left.get("evidence")}
    text = as_text(asked.get("text") or None).strip()
    return Question(text=text, evidence=_lines(asked.get("evidence"))) if text else None


def messages_in(left: Json) -> Iterator[Json]:
    for each in left["messages"][:20] if isinstance(left.get("messages"), list) else ():
        if isinstance(each, dict):
            yield {name: as_text(each.get(name)) for name in ("to", "text")}


def _lines(value: object) -> tuple[str, ...]:
    entries = value if isinstance(value, list) else [value] if value else []
    return tuple(as_text(each, 1000) for each in entries[:200])

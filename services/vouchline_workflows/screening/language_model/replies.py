"""What counts of a model's reply."""

import contextlib
import json
import re
from collections.abc import Iterator

_THINKING = re.compile(r"\A.*</think>|<think>.*", re.DOTALL)
_MOST_OBJECTS_TRIED = 20


def without_thinking(reply: str) -> str:
    return _THINKING.sub("", reply)


def before_the_cut(reply: str) -> str:
    """What counts of an unfinished reply. An action amid its prose may be only a draft."""
    text = without_thinking(reply).lstrip()
    return text if text.startswith(("{", "```")) else ""


def objects_in(reply: str) -> Iterator[str]:
    """Its JSON objects, which may stand in a code fence or among other words."""
    text = without_thinking(reply)
    for brace in list(re.finditer("{", text))[:_MOST_OBJECTS_TRIED]:
        with contextlib.suppress(ValueError, RecursionError):
            _, end = json.JSONDecoder().raw_decode(text, brace.start())
            yield text[brace.start() : end]

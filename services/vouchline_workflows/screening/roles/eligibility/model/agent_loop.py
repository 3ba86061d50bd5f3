"""The act-and-observe loop on one criterion."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from vouchline_contracts.views.rules import Criterion
from vouchline_sdk.roles import Executor
from vouchline_workflows.screening.language_model.budget import TokenBudget
from vouchline_workflows.screening.language_model.client import Chat
from vouchline_workflows.screening.roles.eligibility.entries import Entry
from vouchline_workflows.screening.roles.eligibility.model import protocol
from vouchline_workflows.screening.roles.eligibility.model.lookup import Lookup
from vouchline_workflows.screening.roles.eligibility.model.protocol import (
    Action,
    Answer,
    Quote,
    Read,
    Search,
)
from vouchline_workflows.screening.tools import (
    ASK_MODEL,
    READ_RECORD_ENTRY,
    SEARCH_RECORD,
    ChatMessage,
    ChatRequest,
    EntryNumber,
    RecordQuery,
)

_REPLY_TOKENS = 400
_SHORTEST_QUOTE = 4
# Numbers keep their point and comparator, so "<1.5" isn't a quote of "15" or ">1.5".
_TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+|[<>≤≥]")


@dataclass(frozen=True)
class Proposal:
    # None when the model couldn't tell.
    holds: bool | None
    # Empty unless every quote stands in an entry that the model was shown.
    quoted: tuple[Entry, ...]


@dataclass(frozen=True)
class Inquiry:
    tools: Executor
    chat: Chat
    lookup: Lookup
    budget: TokenBudget
    steps: int
    as_of: datetime

    async def about(self, criterion: Criterion) -> Proposal | None:
        """None when the steps run out without an answer."""
        # The model is given a first search. That saves a step, and small models rarely search.
        shown = await self._search(criterion.text)
        prompt = [protocol.question(criterion, self.as_of), protocol.observation(shown)]
        history = [ChatMessage(role="system", content=protocol.INSTRUCTIONS)]
        for steps_left in reversed(range(self.steps)):
            content = "\n\n".join(prompt if steps_left else [*prompt, protocol.LAST_STEP])
            asked = [*history, ChatMessage(role="user", content=content)]
            action = await self._ask(asked, must_answer=not steps_left)
            if isinstance(action, Answer):
                return self._proposal(action, shown)
            if action is None:
                prompt = list(dict.fromkeys([*prompt, protocol.NOT_AN_ACTION]))
            elif steps_left:
                found = await self._observe(action)
                shown |= found
                # Only the action goes back. Whatever else the reply held ends here.
                history = [*asked, ChatMessage(role="assistant", content=action.model_dump_json())]
                prompt = [protocol.observation(found)]
        return None

    async def _ask(self, messages: list[ChatMessage], must_answer: bool) -> Action | None:
        request = ChatRequest(
            messages=tuple(messages),
            reply_schema=protocol.reply_schema(must_answer),
            max_tokens=_REPLY_TOKENS,
        )
        self.budget.admit(request)
        reply = await self.tools.call(ASK_MODEL, self.chat.ask, request)
        self.budget.charge(request, reply)
        return protocol.read_action(reply.content)

    async def _observe(self, action: Search | Read) -> dict[int, str]:
        if isinstance(action, Search):
            return await self._search(action.query)
        wanted = EntryNumber(number=action.entry)
        return (await self.tools.call(READ_RECORD_ENTRY, self.lookup.read, wanted)).lines

    async def _search(self, words: str) -> dict[int, str]:
        query = RecordQuery(words=words)
        return (await self.tools.call(SEARCH_RECORD, self.lookup.search, query)).lines

    def _proposal(self, answer: Answer, shown: Mapping[int, str]) -> Proposal:
        entries = self.lookup.entries
        is_honest = all(q.entry in shown and _stands_in(q, entries[q.entry]) for q in answer.quotes)
        numbers = dict.fromkeys(quote.entry for quote in answer.quotes) if is_honest else {}
        holds = None if answer.answer == "unknown" else answer.answer == "yes"
        return Proposal(holds, tuple(entries[number] for number in numbers))


def _stands_in(quote: Quote, entry: Entry) -> bool:
    """Word for word, whatever the case and punctuation. It may take in the entry's heading."""
    quoted, text = _spaced(quote.text.strip().removeprefix(f"[{quote.entry}]")), _spaced(entry.text)
    is_telling = len(quoted.strip()) >= min(_SHORTEST_QUOTE, len(text.strip())) > 0
    is_only_heading = quoted in _spaced(entry.heading) and quoted not in text
    return is_telling and not is_only_heading and quoted in _spaced(entry.line)


def _spaced(text: str) -> str:
    return f" {' '.join(_TOKEN.findall(text.casefold()))} "

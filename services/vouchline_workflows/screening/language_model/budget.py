"""Counts a run's tokens, whether or not the server does."""

from vouchline_workflows.screening.language_model.client import Stopped
from vouchline_workflows.screening.tools import ChatReply, ChatRequest

# Ordinary English has about four. Clinical text, with its numbers, has fewer.
_BYTES_PER_TOKEN = 3
_TOKENS_PER_MESSAGE = 5


class TokenBudget:
    def __init__(self, tokens: int) -> None:
        self._left = tokens

    def admit(self, request: ChatRequest) -> None:
        """Refuses a request whose longest reply wouldn't fit."""
        if _prompt_tokens(request) + request.max_tokens > self._left:
            raise Stopped("the budget of tokens was spent")

    def charge(self, request: ChatRequest, reply: ChatReply) -> None:
        self._left -= max(reply.tokens, _prompt_tokens(request) + _tokens(reply.content))


def _prompt_tokens(request: ChatRequest) -> int:
    return sum(_tokens(message.content) for message in request.messages)


def _tokens(text: str) -> int:
    return len(text.encode()) // _BYTES_PER_TOKEN + _TOKENS_PER_MESSAGE

"""The commands of a team's workers."""

from vouchline_sdk import Command

_IN = __name__

COMMANDS = (
    Command("work", "Do or verify a team's tasks.", f"{_IN}.worker:work"),
    Command("mcp", "Offer a worker's verbs over MCP, on stdio.", f"{_IN}.mcp_server:serve"),
)

"""The commands that belong to no workflow."""

from vouchline_contracts.plugin import Command

_IN = "vouchline_services.cli"

COMMANDS = (
    Command("up", "Start the stack on this machine.", f"{_IN}.stack:up"),
    Command("status", "Show the stack's processes.", f"{_IN}.stack:status"),
    Command("down", "Stop the stack; its data stays.", f"{_IN}.stack:down"),
    Command("run", "Run what a YAML file describes.", f"{_IN}.runs:run_file"),
    Command("show", "Show a run.", f"{_IN}.runs:show"),
    Command("review", "Approve or reject a paused run.", f"{_IN}.runs:review"),
    Command("retry", "Try a failed run's failed steps again.", f"{_IN}.runs:retry"),
    Command("cancel", "End a run for good.", f"{_IN}.runs:cancel"),
    Command("compare", "Set two runs side by side.", f"{_IN}.compare:compare"),
    Command("trace", "Print the link to a run's trace, or its id.", f"{_IN}.runs:trace"),
    Command("explain", "Tell why a run stands as it does.", f"{_IN}.audit:explain"),
    Command("audit", "The immutable record of events."),
    Command("audit verify", "Check the hash chain and its signatures.", f"{_IN}.audit:verify"),
    Command("audit search", "Find events, newest first.", f"{_IN}.audit:search"),
    Command("audit parked", "List the messages that could not be used.", f"{_IN}.audit:parked"),
    Command("audit export", "Print events, one JSON object a line.", f"{_IN}.audit:export"),
    Command("token", "Tokens for the HTTP API."),
    Command("token create", "Make a token; it is shown once.", f"{_IN}.tokens:create"),
    Command("token list", "List the tokens.", f"{_IN}.tokens:show_all"),
    Command("token revoke", "End a token.", f"{_IN}.tokens:revoke"),
    Command("sign-in", "Print a link that signs a browser in.", f"{_IN}.tokens:sign_in"),
    Command("credentials", "Print addresses and tokens as exports.", f"{_IN}.tokens:credentials"),
    Command(
        "backup", "Write the data to one file, and its keys to another.", f"{_IN}.upkeep:backup"
    ),
    Command("restore", "Read a backup into a new home.", f"{_IN}.upkeep:restore"),
    Command("rebuild", "Recreate run state from the audited events.", f"{_IN}.upkeep:rebuild"),
    Command("prune", "Remove what is past its retention.", f"{_IN}.upkeep:prune"),
    Command("serve", "Run one service, set up by its environment.", f"{_IN}.operations:serve"),
    Command("setup", "Steps of a deployment without the launcher, as under Compose."),
    Command("setup secrets", "Make secrets and NATS's configuration.", f"{_IN}.operations:secrets"),
    Command("setup users", "Write the users for a site's own servers.", f"{_IN}.operations:users"),
    Command(
        "setup compose", "Print a Compose file with your plugins.", f"{_IN}.operations:compose"
    ),
    Command("setup servers", "Create streams, tables and grants.", f"{_IN}.operations:servers"),
    Command("completion", "Print a script for completion with Tab.", f"{_IN}.app:completion"),
)

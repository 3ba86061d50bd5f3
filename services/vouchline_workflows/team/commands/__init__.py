"""The user's side of a team: the only code that touches a repository or runs a command."""

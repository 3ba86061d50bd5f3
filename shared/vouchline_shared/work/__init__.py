"""The worker runtime: all that a role needs to take steps from the coordinator and report back."""

"""Errors whose message is written for the user."""


class VouchlineError(Exception):
    """Something went wrong that the message explains."""


class InputError(VouchlineError):
    """The user's input is at fault. The message says where, and what would fix it."""

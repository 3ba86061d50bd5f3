"""The method reviewer: the gates' verdicts, and the list of risks."""

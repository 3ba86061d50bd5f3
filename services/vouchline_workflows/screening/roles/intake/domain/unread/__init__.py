"""Accounts for all that the readers pass over.

See "What wasn't read" in docs/screening/reference/records.md.
"""

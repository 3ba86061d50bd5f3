"""Stores every event of the log in an append-only hash chain."""

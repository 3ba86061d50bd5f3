"""Rechecks an assessment against the source snapshot, with its own code."""

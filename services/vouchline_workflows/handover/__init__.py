"""Summarises a patient's night for a shift handover."""

"""Assesses each criterion against a patient's facts, citing evidence."""

"""Owns trials and their compiled criteria. Never reads patient data."""

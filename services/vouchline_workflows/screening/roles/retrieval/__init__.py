"""Ranks trials for a patient's profile. Its index is a disposable cache."""

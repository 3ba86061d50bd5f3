"""Owns patients. Reads a record and emits normalised facts, without judging them."""

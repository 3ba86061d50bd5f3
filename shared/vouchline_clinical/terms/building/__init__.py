"""Compiles the index from the terminology packages and our own tables."""

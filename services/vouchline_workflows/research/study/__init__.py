"""A study's contract, graph and data."""

"""Reads clinical prose: sentences, then the terms in them, then what is said of each."""

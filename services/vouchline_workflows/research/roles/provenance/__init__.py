"""The provenance tracker: puts the outputs together, with a crate that says how they came about."""

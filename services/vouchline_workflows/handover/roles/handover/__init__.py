"""Makes a shift handover of what was known at a cutoff. It writes to no source."""

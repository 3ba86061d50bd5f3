"""From resources to a snapshot, and from a snapshot to a page."""

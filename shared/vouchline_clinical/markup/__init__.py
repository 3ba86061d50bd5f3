"""HTML notes as plain text."""

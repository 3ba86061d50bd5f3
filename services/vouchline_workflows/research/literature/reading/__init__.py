"""Rules that read claims, findings and designs from the prose of papers."""

"""The form in which a person edits rules."""

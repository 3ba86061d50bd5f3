"""The explorer: maps a project's folder, from the listing that its user's command sends."""

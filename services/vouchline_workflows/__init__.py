"""The workflows that Vouchline ships. Each is a plugin."""

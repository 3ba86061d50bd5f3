"""Literature reviews at the command line."""

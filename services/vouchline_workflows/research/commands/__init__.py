"""Research on the command line."""

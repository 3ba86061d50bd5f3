"""One package for each role, and the command line."""

"""Each role is a service of its own."""

"""What the services have in common: the bus, the stores and the worker runtime."""

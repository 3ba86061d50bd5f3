"""What the services have in common: the bus, the stores, the worker runtime, clinical code."""

"""Runs a private stack on this machine: NATS, PostgreSQL and the services, on loopback."""

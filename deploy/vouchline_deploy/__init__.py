"""Provisioning, the local launcher and the Compose file."""

"""The front door: the HTTP API and NATS requests. It records what a person decides."""

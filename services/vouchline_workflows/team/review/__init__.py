"""The front door for plans, and for the workers who claim their tasks."""

"""Runs a plan with a team of coding agents."""

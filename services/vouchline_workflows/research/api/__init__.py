"""This workflow's HTTP routes."""

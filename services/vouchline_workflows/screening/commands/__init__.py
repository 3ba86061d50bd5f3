"""This workflow's commands."""

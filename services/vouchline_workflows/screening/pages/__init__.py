"""This workflow's pages."""

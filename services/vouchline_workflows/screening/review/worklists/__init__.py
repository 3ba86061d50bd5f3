"""Screenings by the thousand: queues, cohorts, and keeping them current."""

"""Clients for live sources: the trial registry, and a site's FHIR server."""

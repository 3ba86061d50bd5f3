"""Tolerant reading of FHIR R4 resources held as plain dicts. Nothing here raises on one."""

"""Reads from a FHIR R4 server, as docs/screening/reference/fhir-servers.md describes."""

from vouchline_clinical.sources.bulk import download_export, release_export, start_export
from vouchline_clinical.sources.export_reports import ExportReport
from vouchline_clinical.sources.groups import group_members
from vouchline_clinical.sources.records import Record, read_record
from vouchline_clinical.sources.server import FhirServer

__all__ = [
    "ExportReport",
    "FhirServer",
    "Record",
    "download_export",
    "group_members",
    "read_record",
    "release_export",
    "start_export",
]

"""Checks the files of a Bulk Data export against those that its manifest or log lists."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from os.path import abspath
from pathlib import PurePath

from vouchline_clinical.inputs.exports import is_export_log
from vouchline_clinical.inputs.fhir_entries import LEFT_OUT
from vouchline_clinical.inputs.outcomes import RECORD_TYPES
from vouchline_contracts.model import Json
from vouchline_shared.inputs.items import Rejection
from vouchline_shared.inputs.shapes import mapping, mappings, string

_SECTIONS = {"output": "", "error": "OperationOutcome", "deleted": "Bundle"}


class Inventory:
    """It goes by what the files hold, since clients rename what they download."""

    def __init__(self) -> None:
        # By manifest or log, then by address: a file's `type`, and its `count` if that is given.
        self._listed: dict[str, dict[str, Json]] = defaultdict(dict)
        # By file. An empty one has no types.
        self._held: dict[str, Counter[str]] = defaultdict(Counter)

    def add_empty(self, file: str) -> None:
        self._held[file] = Counter()

    def add(self, file: str, content: Json) -> None:
        if kind := string(content.get("resourceType")):
            self._held[file][kind] += 1
        elif is_export_log(content):
            self._add_listing(file, content)

    def _add_listing(self, file: str, content: Json) -> None:
        listed, detail = self._listed[file], mapping(content.get("eventDetail"))
        for section, kind in _SECTIONS.items():
            for each in mappings(content.get(section)):
                address = string(each.get("url")) or str(len(listed))
                listed[address] = {"type": kind or each.get("type"), "count": each.get("count")}
        address, event = string(detail.get("fileUrl")), content.get("eventId")
        if event == "kickoff":
            listed.clear()
        elif (
            event == "download_request" and (section := string(detail.get("itemType"))) in _SECTIONS
        ):
            listed[address] = {"type": _SECTIONS[section] or detail.get("resourceType")}
        elif event == "download_complete" and address in listed:
            listed[address]["count"] = detail.get("resourceCount")

    def shortfalls(self) -> Iterator[tuple[Rejection, set[str]]]:
        """Each is placed at its manifest, and comes with the types that it leaves incomplete."""
        below: dict[PurePath, list[str]] = defaultdict(list)
        for file in self._held if self._listed else ():
            for folder in PurePath(abspath(file)).parents:
                below[folder].append(file)
        for manifest, listed in self._listed.items():
            files = below[PurePath(abspath(manifest)).parent]
            for kind in sorted({string(each["type"]) for each in listed.values()} - LEFT_OUT):
                counts = {
                    at: each.get("count") for at, each in listed.items() if each["type"] == kind
                }
                if kind.isalpha() and (short := self._short(kind, counts, files)):
                    why = (
                        f"the export is incomplete: {short}; import it again with all of its files"
                    )
                    # Errors that we can't read may be about anything.
                    types = (
                        {*RECORD_TYPES} if kind == "OperationOutcome" else {kind} & {*RECORD_TYPES}
                    )
                    yield Rejection(manifest, why), types

    def _short(self, kind: str, counts: Json, files: list[str]) -> str | None:
        found = sum(self._held[file][kind] for file in files)
        if found < (wanted := sum(each for each in counts.values() if isinstance(each, int))):
            return f"it lists {wanted:,} {kind}, and its files hold {found:,}"
        if all(isinstance(each, int) for each in counts.values()):
            return None
        names = {kind.lower(), *(PurePath(at.partition("?")[0]).stem.lower() for at in counts)}
        empty = (PurePath(file).name.lower() for file in files if not self._held[file])
        found = sum(bool(self._held[file][kind]) for file in files)
        found += sum(any(name in each for name in names) for each in empty)
        wanted = sum(each != 0 for each in counts.values())
        return (
            f"of its files of {kind}, {wanted - found} of {wanted} can't be found"
            if found < wanted
            else None
        )

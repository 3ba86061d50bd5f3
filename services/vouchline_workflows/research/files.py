"""The files that a manifest names."""

from vouchline_contracts.views.research import Manifest, Taken
from vouchline_sdk.roles import Attempt
from vouchline_workflows.research.models.artifacts import StoredFile


async def files_of(attempt: Attempt, manifest: Manifest, *slots: str) -> list[tuple[Taken, bytes]]:
    """Those that could be had. Without slots, all."""
    taken = [each for each in manifest.files if each.file and (not slots or each.slot in slots)]
    files = await attempt.read_many(StoredFile, [each.file or "" for each in taken])
    return [(each, file.content) for each, file in zip(taken, files, strict=True)]

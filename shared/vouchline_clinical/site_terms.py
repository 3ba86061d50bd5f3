"""The terminology that this installation uses: ours, with the site's own files on top."""

import hashlib
from functools import lru_cache
from pathlib import Path

from pydantic import Field

from vouchline_clinical.terms.loading import load_terms
from vouchline_clinical.terms.vocabulary import Terms
from vouchline_sdk.settings import Settings
from vouchline_shared.paths import home_dir


class TermsSettings(Settings):
    """A site's own terms"""

    site_terms: Path | None = Field(
        None, description="The folder of a site's own terms, if not `terms/` in the home."
    )


def site_terms_dir() -> Path:
    return TermsSettings().site_terms or home_dir() / "terms"


def site_files() -> list[Path]:
    return sorted(path for path in site_terms_dir().glob("[!.]*") if path.is_file())


def site_files_digest() -> str:
    """Tells whether the files have changed, without the cost of loading them."""
    try:
        states = ((path, path.stat()) for path in site_files())
        return _digest(tuple((path, state.st_ctime_ns, state.st_size) for path, state in states))
    except FileNotFoundError:
        return site_files_digest()  # One was removed just now.


@lru_cache(maxsize=1)
def _digest(files: tuple[tuple[Path, int, int], ...]) -> str:
    digests = (hashlib.sha256(path.read_bytes()).digest() for path, _, _ in files)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:12]


def configured_terms() -> Terms:
    return load_terms(site_files())

"""The terminology that this installation uses: ours, with the site's own files on top."""

import os
from pathlib import Path

from vouchline_shared.clinical.terms.loading import load_terms
from vouchline_shared.clinical.terms.vocabulary import Terms
from vouchline_shared.paths import home_dir


def site_terms_dir() -> Path:
    return Path(os.environ.get("VOUCHLINE_SITE_TERMS") or home_dir() / "terms")


def site_files() -> list[Path]:
    return sorted(path for path in site_terms_dir().glob("[!.]*") if path.is_file())


def configured_terms() -> Terms:
    return load_terms(site_files())

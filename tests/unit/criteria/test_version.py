import hashlib
from pathlib import Path

from vouchline_services.catalog import domain


def sources_digest():
    root = Path(domain.__file__).parent
    sources = sorted(
        path.relative_to(root).as_posix()
        for path in root.rglob("*.py")
        if path.name != "version.py" and "editing" not in path.parent.name
    )
    text = "".join((root / source).read_text("utf-8") for source in sources)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def test_the_version_follows_the_compilers_sources():
    expected = sources_digest()
    assert expected == domain.COMPILER_VERSION, f"set COMPILER_VERSION in version.py to {expected}"

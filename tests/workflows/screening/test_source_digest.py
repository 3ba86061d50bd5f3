import os
import shutil
import subprocess
import sys

import pytest

from tests.support.data import REPOSITORY
from vouchline_workflows.screening.code_versions import COMPILER_VERSION, READER_VERSION
from vouchline_workflows.screening.source_digest import source_digest, sources

FILES = {
    "__init__.py": "",
    "domain/__init__.py": "",
    "domain/deep/rules.py": "from vouchline_sample.common import (\n    Other,\n    words,\n)\n",
    "common/__init__.py": "",
    "common/words.py": "def late():\n    from vouchline_sample.units import GRAM\n",
    "common/words.tsv": "no\tnot\n",
    "common/unused.py": "",
    "units.py": "GRAM = 1\n",
}


@pytest.fixture
def package(tmp_path, monkeypatch):
    for name, text in FILES.items():
        path = tmp_path / "vouchline_sample" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path / "vouchline_sample"
    del sys.modules["vouchline_sample"]


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("domain/deep/rules.py", True),
        ("common/words.py", True),
        ("common/words.tsv", True),
        ("units.py", True),
        ("common/unused.py", False),
    ],
)
def test_the_digest_follows_what_the_code_leans_on(package, name, counts):
    before = source_digest("vouchline_sample.domain")
    (package / name).write_text(FILES[name] + "# changed\n")
    assert (source_digest("vouchline_sample.domain") != before) is counts


def test_a_checkout_with_other_line_ends_has_the_same_digest(package):
    before = source_digest("vouchline_sample.domain")
    (package / "units.py").write_bytes(b"GRAM = 1\r\n")
    assert source_digest("vouchline_sample.domain") == before


def test_the_compiler_is_more_than_the_catalogs_domain():
    found = sources("vouchline_workflows.screening.roles.catalog.domain")
    assert "vouchline_contracts/views/rules.py" in found
    assert "vouchline_clinical/terms/scanning.py" in found
    assert not any(name.startswith(("vouchline_services", "vouchline_sdk")) for name in found)


@pytest.mark.parametrize(
    ("edited", "compiler", "reader"),
    [
        ("services/vouchline_workflows/screening/roles/catalog/domain/__init__.py", True, False),
        ("services/vouchline_workflows/screening/roles/intake/domain/__init__.py", False, True),
        ("shared/vouchline_clinical/terms/scanning.py", True, True),
        ("contracts/vouchline_contracts/views/rules.py", True, True),
        ("services/vouchline_workflows/screening/plugin.py", False, False),
    ],
)
def test_an_edit_changes_the_versions_of_what_it_bears_on(tmp_path, edited, compiler, reader):
    folder, package, _ = edited.split("/", 2)
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(REPOSITORY / folder / package, tmp_path / folder / package, ignore=skipped)
    with (tmp_path / edited).open("a") as file:
        file.write("EDITED = True\n")
    code = (
        "import vouchline_workflows.screening.code_versions as found\n"
        "print(found.COMPILER_VERSION, found.READER_VERSION)"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / folder)}
    now = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).split()
    assert (now[0] != COMPILER_VERSION, now[1] != READER_VERSION) == (compiler, reader)

"""Which screening scenarios fail when one safeguard is switched off."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from tests.support.data import REPOSITORY

SAFEGUARDS = ("deduplication", "attempt_checks", "verifier", "manifest_check")
SCENARIOS = [
    "tests/workflows/screening/integration/test_a_person_decides.py",
    "tests/workflows/screening/integration/test_built_in_cases.py",
    "tests/engine/integration/test_faults.py",
]


def measure():
    return {name or "nothing": _scenarios_without(name) for name in ("", *SAFEGUARDS)}


def _scenarios_without(safeguard):
    path = [str(REPOSITORY / "tests/support/ablation"), os.environ.get("PYTHONPATH", "")]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, path)),
        "TEST_SWITCH_OFF": safeguard,
        "TEST_PATIENCE_SECONDS": "15",
    }
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.xml"
        command = [sys.executable, "-m", "pytest", *SCENARIOS, f"--junitxml={report}"]
        subprocess.run(command, cwd=REPOSITORY, env=environment, capture_output=True)
        cases = list(ElementTree.parse(report).iter("testcase"))
    failed = [
        case.get("name")
        for case in cases
        if case.find("failure") is not None or case.find("error") is not None
    ]
    return {"passed": len(cases) - len(failed), "failed": failed}

"""Fetching the servers, with a stand-in for the package manager."""

import os

import pytest

from vouchline_deploy.local import programs
from vouchline_shared.errors import VouchlineError

MICROMAMBA = """#!/bin/sh
while [ "$1" != --prefix ]; do shift; done
/bin/mkdir -p "$2/bin"
printf '#!/bin/sh\\necho postgres 17.4\\n' > "$2/bin/postgres"
/bin/chmod +x "$2/bin/postgres"
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("VOUCHLINE_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("VOUCHLINE_NATS_SERVER", raising=False)
    monkeypatch.setattr(programs, "SYSTEM_NATS", ())
    monkeypatch.setattr(programs, "SYSTEM_POSTGRES", ())
    monkeypatch.setattr(programs, "SYSTEM_CACHE", tmp_path / "cache")

    def install_program(name, script):
        (tmp_path / "bin" / name).write_text(script)
        os.chmod(tmp_path / "bin" / name, 0o755)

    return install_program


def test_the_next_package_manager_is_tried_and_the_server_is_fetched_once(
    install, capsys, tmp_path
):
    install("apt-get", "#!/bin/sh\nexit 100")
    install("apt-cache", "#!/bin/sh\nexit 100")
    install("micromamba", MICROMAMBA)
    install("postgres", "#!/bin/sh\necho postgres 9.6")

    program = programs.postgres(None)

    assert (program.version, program.path.is_relative_to(tmp_path / "cache")) == ((17, 4), True)
    assert "conda-forge" in capsys.readouterr().err
    assert programs.postgres(None) == program
    assert capsys.readouterr().err == ""


def test_with_no_package_manager_the_message_says_what_to_do(install):
    with pytest.raises(VouchlineError, match="put it on the PATH"):
        programs.nats_server()


def test_a_named_server_is_used_or_refused_never_replaced(install, monkeypatch):
    install("mine", "#!/bin/sh\necho nats-server: v2.10.27")
    monkeypatch.setenv("VOUCHLINE_NATS_SERVER", "mine")
    assert programs.nats_server().version == (2, 10, 27)
    monkeypatch.setenv("VOUCHLINE_NATS_SERVER", "absent")
    with pytest.raises(VouchlineError, match="absent"):
        programs.nats_server()

"""The tutorial builds the example. `.ci/run` installs that beside the wheel, and runs it."""

import re

from tests.support.data import REPOSITORY

EXAMPLE = REPOSITORY / "docs/examples/plugin"


def test_the_tutorial_gives_each_file_of_the_example_as_it_is():
    tutorial = (REPOSITORY / "docs/tutorials/plugin.md").read_text()
    given = dict(re.findall(r"Save this as `(\S+)`:\n\n```\w+\n(.*?)```", tutorial, re.DOTALL))
    files = [each for kind in ("py", "toml", "html", "yaml") for each in EXAMPLE.rglob(f"*.{kind}")]
    written = {str(each.relative_to(EXAMPLE)): each.read_text() for each in files}
    del written["vouchline_example/__init__.py"]
    assert given == written

import re
from importlib import import_module

import pytest

from tests.support.data import REPOSITORY

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")])


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_each_link_leads_to_a_page_and_a_heading(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page))
    assert [each for each in links if not leads_somewhere(page, each)] == []


@pytest.mark.parametrize("page", ["api.md", "sdk.md"])
def test_each_public_name_is_where_the_manual_says(page):
    text = (REPOSITORY / "docs/reference" / page).read_text()
    rows = re.findall(r"(?m)^\| `(vouchline_[\w.]+)` \| (.*)", text)
    assert rows
    for module, names in rows:
        assert {*re.findall(r"`(\w+)`", names)} <= {*dir(import_module(module))}

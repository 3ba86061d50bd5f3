"""Follows the coordinator's tutorial on a new demo, and takes its pictures again.

Run it with `python -m tests.support.tutorial_pictures`.
"""

import io
import re
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from tests.support.browser import chromium, press, tab
from tests.support.data import REPOSITORY
from tests.support.stack import VOUCHLINE, Stack

DOCS = REPOSITORY / "docs"
MARGIN = 8


@contextmanager
def demo():
    """The demo's stack, and the sign-in link that it prints."""
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(Path(folder, "home"))
        command = [*VOUCHLINE, "demo", "--port", "0"]
        with subprocess.Popen(
            command, env=stack.environment, stderr=subprocess.PIPE, text=True
        ) as serving:
            try:
                yield stack, next(line.strip() for line in serving.stderr if "/sign-in/" in line)
            finally:
                serving.terminate()
                serving.communicate()


def picture(name, first, last=None):
    """Keeps the page from the top of `first` to the bottom of `last`."""
    top, bottom = first.bounding_box(), (last or first).bounding_box()
    clip = {
        "x": top["x"] - MARGIN,
        "y": top["y"] - MARGIN + first.page.evaluate("scrollY"),
        "width": top["width"] + 2 * MARGIN,
        "height": bottom["y"] + bottom["height"] - top["y"] + 2 * MARGIN,
    }
    whole = Image.open(io.BytesIO(first.page.screenshot(clip=clip, full_page=True)))
    # A palette makes the file a third of the size.
    small = whole.convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
    small.save(DOCS / "images" / f"{name}.png", optimize=True)


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).first.click()


def row(page, text):
    return page.get_by_role("row").filter(has_text=text).first


def refer_a_candidate(page):
    picture("worklist", page.locator("#worklist"), page.locator("#worklist tbody tr").nth(2))
    follow(page, "Luca Juniper")
    picture("verdicts", page.locator("main > .heading"), page.locator(".candidate"))
    page.get_by_role("link", name="No history of pancreatitis").click()
    expect(page.locator("dialog .document mark")).to_be_visible()
    picture("evidence", page.get_by_role("dialog"))
    page.keyboard.press("Escape")
    page.get_by_label("Comment").fill("Call to arrange a visit.")
    picture("decision", page.locator("#decision"))
    press(page, "Approve")
    expect(page.get_by_role("status")).to_contain_text("Referred to SYNTHETIC-T2D-01")
    follow(page, "Its cohort")


def override_a_verdict(page):
    follow(page, "Leila Rowan")
    line = row(page, "eGFR")
    line.get_by_text("Override", exact=True).click()
    line.get_by_role("combobox").select_option(label="Met")
    line.get_by_label("Reason").fill("72 last week, on an outside report")
    picture("override", page.locator(".criteria"), line)
    page.get_by_role("checkbox", name="SYNTHETIC-T2D-01").check()
    press(page, "Approve")
    expect(page.get_by_role("status")).to_contain_text("Referred to SYNTHETIC-T2D-01")
    follow(page, "Its cohort")


def sign_off_the_cohort(page):
    picture("cohort", page.locator(".tiles"), page.locator(".card:has(.funnel)"))
    for link in ("One criterion away", "Show all", "Ruled out"):
        follow(page, link)
    press(page, "Sign off")
    follow(page, "Screening log")
    expect(page.get_by_text("Referred", exact=True)).to_have_count(2)
    with page.expect_download():
        page.get_by_role("link", name="Export as CSV").click()


def paste_a_protocol(page):
    tutorial = (DOCS / "tutorials" / "coordinator.md").read_text("utf-8")
    follow(page, "Trials")
    follow(page, "Paste a protocol")
    page.get_by_label("Id", exact=True).fill("WALK-01")
    page.get_by_label("Title").fill("Evening walks")
    page.get_by_label("This protocol is invented").check()
    page.get_by_label("Inclusion and exclusion").fill(
        re.search("(?s)```text\n(.*?)```", tutorial)[1]
    )
    press(page, "Read the criteria")
    picture("protocol", page.locator(".card:has(.rules)"))
    line = row(page, "Poor sugar control")
    line.get_by_text("Correct", exact=True).click()
    line.get_by_role("textbox").fill(re.search("`({measurement.*?})`", tutorial)[1])
    press(page, "Read my corrections back")
    expect(line).to_contain_text("hemoglobin A1c is over 8%")
    press(page, "Approve as a new version")
    press(page, "Screen all patients")
    expect(page.get_by_role("button", name="Sign off")).to_be_visible()


def walk(stack, link):
    with chromium() as browser, tab(browser, stack.home.record().url) as page:
        page.set_viewport_size({"width": 1060, "height": 860})
        page.goto(link)
        refer_a_candidate(page)
        override_a_verdict(page)
        sign_off_the_cohort(page)
        paste_a_protocol(page)


if __name__ == "__main__":
    with demo() as started:
        walk(*started)

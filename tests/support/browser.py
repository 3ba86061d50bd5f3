"""Headless Chromium, as installed on this machine."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.stack import PATIENCE_SECONDS

NAMES = ("chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
# This list takes the place of Playwright's own.
FEATURES_OFF = (
    # These ask other machines.
    "AimEnabled,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch,"
    # These get in Playwright's way.
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsUpgrades,"
    "HttpsFirstBalancedModeAutoEnable,LensOverlay,PaintHolding,"
    # These render what nobody sees, and double the cost of a page.
    "BackForwardCache,InitialWebUI,PreloadTopChromeWebUI,RenderDocument,WebUIReloadButton,"
    "SpareRendererForSitePerProcess,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,WebUIOmniboxPopup"
)


@contextmanager
def chromium():
    program = os.environ.get("TEST_CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
    if program is None:
        pytest.skip("Chromium isn't installed; put it on PATH, or name it in TEST_CHROMIUM")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=[*QUIET, f"--disable-features={FEATURES_OFF}"]
        )
        yield browser
        browser.close()


@contextmanager
def tab(browser, url, **options):
    """Fails if a page breaks its own content policy, raises an error or asks another machine."""
    context = browser.new_context(base_url=url, viewport={"width": 1280, "height": 860}, **options)
    context.set_default_timeout(PATIENCE_SECONDS * 1000)
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
    page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
    page.on("response", lambda answer: answer.status >= 500 and faults.append(answer.url))
    page.on(
        "dialog", lambda asked: asked.accept() if asked.type == "confirm" else faults.append(asked)
    )
    try:
        yield page
    finally:
        context.close()
    assert faults == []


def look(page, name):
    """With TEST_SCREENSHOTS set to a folder, keeps a picture of the page there."""
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if folder := os.environ.get("TEST_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def sign_in(page, token):
    page.goto("/sign-in")
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    page.wait_for_url(lambda url: "sign-in" not in url)


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()

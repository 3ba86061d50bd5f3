import pytest

from tests.support.browser import chromium, sign_in, tab


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def stranger(browser, stack):
    with tab(browser, stack.home.record().url) as page:
        yield page


@pytest.fixture
def page(stranger, stack):
    sign_in(stranger, stack.token("admin", name="Study desk"))
    return stranger

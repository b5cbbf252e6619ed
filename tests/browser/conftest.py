"""A real Chromium, and the check of a page's accessibility."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from tests.support.designs import EXAMPLES

# The first two lines switch off processes that Chromium starts for every window and every page load. The
# rest is Playwright's own list, which ours replaces.
DISABLED_FEATURES = """
    WebUIOmniboxPopup WebUIOmniboxAimPopup
    SpareRendererForSitePerProcess
    AimEnabled AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync
    DestroyProfileOnBrowserClose HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay MediaRouter
    NetworkTimeServiceQuerying OptimizationHints PaintHolding PreconnectToSearch
    SuppressFullscreenFromUnfocusedView ThirdPartyStoragePartitioning
"""
OPTIONS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-sync",
    f"--disable-features={','.join(DISABLED_FEATURES.split())}",
]
WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        pytest.skip("Chromium is not on the PATH")
    # Playwright keeps an event loop running, which makes Django take every query for a mistake. The browser
    # ends with its module, so that the tests of other modules do not run inside that loop.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        launched = playwright.chromium.launch(executable_path=program, args=OPTIONS)
        yield launched
        launched.close()


@pytest.fixture
def new_page(browser):
    """Opens a page in a browser profile of its own. A script error or blocked resource fails the test."""
    faults, pages = [], []

    def make(width=1280, height=800, **options):
        page = browser.new_context(viewport={"width": width, "height": height}, **options).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        pages.append(page)
        return page

    yield make
    for page in pages:
        page.context.close()
    assert faults == []


@pytest.fixture
def examples_url():
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=EXAMPLES)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def check():
    """No accessibility violation, and no sideways scrolling."""

    def run(page):
        # Listing every element that passes would take longer than the checks.
        results = Axe().run(page, options={"runOnly": WCAG, "preload": False, "reporter": "no-passes"})
        assert results.violations_count == 0, results.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    return run

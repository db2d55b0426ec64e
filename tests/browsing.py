"""The system's Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

LAPTOP = {"width": 1280, "height": 720}


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "the browser tests need Chromium on the PATH; on Debian, run: apt-get install chromium"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@contextmanager
def tab(browser, address):
    """Open a page, and fail if its script throws or it asks for anything from another place."""
    page = browser.new_page(viewport=LAPTOP)
    page.set_default_timeout(60_000)
    faults, own = [], ("data:", "file:", address.split("?")[0])
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert not faults, faults

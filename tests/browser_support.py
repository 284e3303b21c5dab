"""A real Chromium, for which every request to another site is refused."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

_QUIET = [
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    found = map(shutil.which, ("chromium", "google-chrome", "chromium-browser"))
    path = os.environ.get("CHROMIUM") or next(filter(None, found), None)
    assert path, "No browser was found. Run scripts/install_chromium.py."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@contextmanager
def opened(browser, path, *, width=1200, **options):
    """Fails if the page asks for anything, reports an error or opens a dialog."""
    address, faults = Path(path).resolve().as_uri(), []
    size = {"width": width, "height": 900}
    with browser.new_context(offline=True, viewport=size, **options) as context:
        page = context.new_page()
        page.on("request", lambda one: one.url == address or faults.append(one.url))
        page.on("console", lambda one: one.type != "error" or faults.append(one.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(address)
        yield page
    assert not faults


@contextmanager
def visiting(browser, url, *, width=1280, **options):
    """Fails if a page asks another site for anything, breaks its policy or has a script error."""
    faults, size = [], {"width": width, "height": 900}
    with browser.new_context(base_url=url, viewport=size, **options) as context:
        context.set_default_timeout(30_000)
        page = context.new_page()
        page.on("request", lambda one: one.url.startswith(url) or faults.append(one.url))
        page.on("console", lambda one: "Security Policy" in one.text and faults.append(one.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert not faults

"""A real Chromium, for which every request but the page itself is refused."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

_QUIET = ["--disable-quic", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]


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

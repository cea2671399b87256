"""Real Chromium, and plain clients that are signed in to the pages."""

import re
import shutil
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

DESKTOP, PHONE = {"width": 1400, "height": 900}, {"width": 360, "height": 740}
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# The headless shell is the same engine without the browser's own interface, and starts tabs much faster.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")
_WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
_PATIENCE = 120_000  # A first job compiles its kernels.


@contextmanager
def chromium():
    if not (path := next(filter(None, map(shutil.which, _PROGRAMS)), None)):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=_PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_QUIET)
        yield browser
        browser.close()


@contextmanager
def visit(browser, server, key=None, **options):
    """A new tab. A script error, a breach of the policy or a request to another host fails the test."""
    defaults = {"viewport": DESKTOP, "locale": "en-GB", "timezone_id": "Europe/London"}
    context = browser.new_context(base_url=server.url, **defaults | options)
    context.set_default_timeout(_PATIENCE)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda sent: sent.url.startswith(server.url) or faults.append(sent.url))
    page.on("response", lambda reply: reply.status >= 500 and faults.append(reply.url))
    page.on(
        "dialog",
        lambda dialog: dialog.accept() if dialog.type == "confirm" else faults.append(dialog.message),
    )
    if key:
        page.goto("/")
        if not page.get_by_label("Your key").is_visible():
            page.get_by_text("Use a key").click()
        page.get_by_label("Your key").fill(key)
        press(page, "Sign in with the key")
        page.get_by_role("heading", name="Your courses").wait_for()
    try:
        yield page
    finally:
        context.close()
    assert not faults, faults


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def follow(scope, name):
    scope.get_by_role("link", name=name, exact=True).first.click()


def upload(scope, label, text, name="file.csv"):
    scope.get_by_label(label).set_input_files({"name": name, "mimeType": "text/csv", "buffer": text.encode()})


def assert_accessible(page):
    """Passes axe's WCAG 2.2 AA rules, and needs no sideways scrolling."""
    options = {"runOnly": {"type": "tag", "values": _WCAG}, "resultTypes": ["violations"]}
    found = Axe().run(page, options=options).response["violations"]
    assert not found, [
        (page.url, rule["nodes"][0]["html"], rule["nodes"][0]["failureSummary"]) for rule in found
    ]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), f"{page.url} is too wide"


def sign_in(server, key):
    client = server.client()
    assert client.post("/login", data={"key": key}).status_code == 303
    return client


def submit(client, path, files=None, **fields):
    """Send a form as a page would, with its token."""
    token = re.search(r'name="csrf" value="(\w+)"', client.get("/").text)[1]
    return client.post(path, data=fields | {"csrf": token}, files=files)

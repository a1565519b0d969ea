"""Chromium on the web interface."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
expect.set_options(timeout=30_000)


@contextmanager
def chromium_context():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need Chromium on the PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        yield browser.new_context(locale="en-US", reduced_motion="reduce")
        browser.close()


@contextmanager
def visits(tab, system):
    """Gives a function that opens a sign-in link afresh.

    The page must raise no error and ask no other server."""
    problems = []
    own = (system.url, f"blob:{system.url}")
    listeners = {
        "pageerror": lambda error: problems.append(error),
        "console": lambda line: "Content Security" in line.text and problems.append(line.text),
        "request": lambda sent: sent.url.startswith(own) or problems.append(sent.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_link(key=None, width=1200):
        tab.set_viewport_size({"width": width, "height": 800})
        if tab.url.startswith(system.url):
            tab.evaluate(LEAVE)
        tab.goto(f"{system.url}/#key={key or system.owner_key}")
        expect(tab.locator(".welcome, .empty, .sign-in [role=alert]")).to_be_visible()
        return tab

    yield open_link
    assert tab.evaluate("window.hacked") is None
    tab.unroute_all(behavior="ignoreErrors")
    wait_for_runs(tab)
    tab.evaluate(LEAVE)
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert problems == []


# Signs out as another tab would. Loading the page again would cost far more.
LEAVE = """localStorage.clear(); dispatchEvent(new StorageEvent("storage"))"""


def go(page, name):
    """Follows a link of the navigation, after opening the menu or the group that hides it."""
    if page.locator("aside").is_hidden():
        page.get_by_role("button", name="Menu").click()
    link = page.locator(".sections a", has_text=name)
    if link.is_hidden():
        link.locator("../summary").click()
    link.click()
    # Until then the old page, with its own fields and buttons, is still there.
    expect(link).to_have_attribute("aria-current", "page")


def wait_for_runs(page):
    """Rows show before the call for their caption, which would take the next script's reply."""
    expect(page.locator(".progress, .awaited")).to_have_count(0)


def ask(page, question):
    """Asks with the keyboard, and gives the new turn."""
    turn = page.locator(".turn").nth(page.locator(".turn").count())
    page.get_by_label("Your question").fill(question)
    page.keyboard.press("Enter")
    expect(turn.get_by_role("heading").first).to_have_text(question)
    return turn

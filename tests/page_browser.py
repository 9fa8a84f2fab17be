"""A browser's tab. It keeps clear of Playwright's locators, which are slow in Firefox."""

import shutil
from contextlib import contextmanager

from fates import wait_until
from playwright.sync_api import sync_playwright

BROWSERS = ["chromium", "firefox-esr"]
DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 800}
# A process for each page would make each load slow.
_FIREFOX = {"fission.autostart": False, "dom.ipc.processCount": 1, "dom.ipc.processPrelaunch.enabled": False}
# Where to click it, unless it is off the screen or covered.
_TARGET = """element => {
  const { x, y, width, height } = element.getBoundingClientRect();
  const middle = [x + width / 2, y + height / 2];
  return element.contains(document.elementFromPoint(...middle)) && middle;
}"""
_PASTE = """fragment => new Promise(done => {
  history.replaceState(null, "", "#before");
  addEventListener("hashchange", () => done(), { once: true });
  location.hash = fragment;
})"""
_ENTER = """([name, value]) => {
  const field = document.forms[0].elements[name];
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}"""


@contextmanager
def browser_tab(name):
    with sync_playwright() as playwright:
        if name == "chromium":
            browser = playwright.chromium.launch(executable_path=shutil.which(name))
        else:
            options = {"channel": "moz-firefox", "firefox_user_prefs": _FIREFOX}
            browser = playwright.firefox.launch(executable_path=shutil.which(name), **options)
        yield Tab(browser.new_page(viewport=DESKTOP))
        browser.close()


class Tab:
    def __init__(self, page):
        self.page, self.report, self.loaded, self.surprises = page, None, [], []
        for kind in "pageerror", "dialog", "console":
            page.on(kind, lambda event: self.surprises.append(event))
        page.on("request", lambda request: self._note(request.url))

    def _note(self, url):
        if url.partition("#")[0] not in self.loaded:
            self.surprises.append(url)

    def load(self, report, fragment=""):
        """Anew, which takes a query that no earlier address had."""
        self.report = report
        self.loaded.append(f"{report.url}?{len(self.loaded)}")
        self.page.goto(f"{self.loaded[-1]}#{fragment}")
        return report

    def paste(self, fragment):
        """As a link to the open page does."""
        self.page.evaluate(_PASTE, fragment)

    def open(self, report, fragment=""):
        if report is not self.report:
            return self.load(report, fragment)
        self.paste(fragment)
        return report

    def each(self, selector, function):
        return self.page.evaluate(f"css => [...document.querySelectorAll(css)].map({function})", selector)

    def texts(self, selector):
        return self.each(selector, "element => element.textContent")

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def is_in_view(self, selector):
        targets = self.each(selector, _TARGET)
        return bool(targets) and all(targets)

    def click(self, selector):
        """The first that matches, with the mouse."""
        self.page.evaluate("css => document.querySelector(css).scrollIntoView({block: 'nearest'})", selector)
        target = self.each(selector, _TARGET)[0]
        assert target, f"{selector} is covered"
        self.page.mouse.click(*target)

    def enter(self, name, value):
        self.page.evaluate(_ENTER, [name, value])

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def wait_until(self, expression):
        wait_until(lambda: self.page.evaluate(f"Boolean({expression})"))

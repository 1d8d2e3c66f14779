import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import require
from tests.support.server import serving

expect.set_options(timeout=60_000)


class Visitor:
    """One person's browser, at a projector's size. Any request that leaves the app is noted and blocked."""

    def __init__(self, browser, server, **options):
        self.server = server
        self.url = url = server.url
        self.strays = []
        self.context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}, **options})
        self.context.set_default_timeout(60_000)
        self.context.route(lambda asked: not asked.startswith((f"{url}/", "file:", "blob:")), self._block)
        self.page = self.context.new_page()

    def _block(self, route):
        self.strays.append(route.request.url)
        route.abort()

    def open(self, path=""):
        self.page.goto(f"{self.url}/{path}")
        expect(self.page.get_by_test_id("stSidebar").locator("input").first).to_be_attached()
        return self.settled()

    def settled(self):
        """A click that lands while the page redraws may hit an element that is being replaced."""
        idle = """async () => {
            for (let quiet = 0; quiet < 6; ) {
                await new Promise(go => setTimeout(go, 50));
                quiet = document.querySelector('[data-test-script-state="notRunning"]') ? quiet + 1 : 0;
            }
        }"""
        self.page.evaluate(idle)
        return self

    def click(self, name, role="button", wait=True):
        self.page.get_by_role(role, name=name).last.click()
        return self.settled() if wait else self

    def double_click(self, name, role="button", slowly=False):
        """Slowly, the second click lands on whatever the first one drew in that place."""
        target = self.page.get_by_role(role, name=name).last
        if not slowly:
            target.dblclick(delay=40)
            return self.settled()
        target.click()
        self.settled()
        self.page.mouse.down(click_count=2)
        self.page.mouse.up(click_count=2)
        return self.settled()

    def restart_server(self, wait=True):
        """Under this open tab, which reconnects by itself."""
        app = self.page.get_by_test_id("stApp")
        self.server.kill()
        expect(app).not_to_have_attribute("data-test-connection-state", "CONNECTED")
        self.server.start()
        expect(app).to_have_attribute("data-test-connection-state", "CONNECTED", timeout=120_000)
        return self.redrawn() if wait else self

    def redrawn(self):
        """After a restart."""
        expect(self.page.locator(".ml-reconnecting")).to_have_count(0, timeout=120_000)
        return self.settled()

    def new_thread(self):
        self.page.get_by_test_id("stSidebar").get_by_role("button", name="New").click()
        return self.sees("Nothing said yet").settled()

    def tick(self, text):
        self.page.get_by_text(text).first.click()
        return self.settled()

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).click()
        return self.click(option, "option")

    def type(self, label, text):
        box = self.page.get_by_role("textbox", name=label)
        box.fill(text)
        box.press("Enter")
        return self.settled()

    def say(self, text, wait=True):
        box = self.page.get_by_test_id("stChatInputTextArea")
        box.fill(text)
        box.press("Enter")
        expect(self.page.locator(".st-key-transcript .ml-user").last).to_have_text(text)
        return self.settled() if wait else self

    def upload(self, name, text):
        file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
        self.page.locator("input[type=file]").set_input_files(file)
        expect(self.page.get_by_role("button", name="Remove this upload")).to_be_visible()
        return self.settled()

    def use(self, endpoint):
        self.tick("Model: ").choose("Provider", "Other endpoint")
        return self.type("Base URL", endpoint.url).type("Model name", "gpt-6-luna")

    def download(self, button, path):
        with self.page.expect_download() as started:
            self.click(button, wait=False)
        started.value.save_as(path)
        return path

    def sees(self, text):
        expect(self.page.get_by_test_id("stApp")).to_contain_text(text)
        return self

    def never_sees(self, text):
        expect(self.page.get_by_test_id("stApp")).not_to_contain_text(text)
        return self

    def is_answered(self, text):
        expect(self.page.locator(".st-key-transcript .ml-assistant").last).to_contain_text(text)
        return self


@pytest.fixture(scope="module")
def browser():
    """Playwright runs an event loop in this thread, and `asyncio.run` fails in any other file's test until it ends."""
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    require(program, "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    """A fresh one for each file."""
    with serving(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def visit(browser, server):
    visitors = []

    def open_app(path="", **options):
        """`options` are Playwright's for a context, such as locale and viewport."""
        visitors.append(Visitor(browser, server, **options))
        return visitors[-1].open(path)

    yield open_app
    for visitor in visitors:
        visitor.context.close()
    assert [url for visitor in visitors for url in visitor.strays] == []

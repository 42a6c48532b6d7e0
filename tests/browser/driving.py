"""An app server and a watched Chromium page, for the browser tests and the page benchmark."""

import os
import shutil
import socket
import subprocess
import sys
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

ROOT = Path(__file__).resolve().parents[2]
SCREEN = {"width": 1366, "height": 768}
IDLE = """() => document.querySelector('[data-testid=stApp][data-test-script-state=notRunning]')
    && document.querySelector('[data-testid=stMain] [data-testid=stElementContainer]')
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton], [data-mapro-busy]')"""
# The document, and the shadow roots in which the app's own components draw.
ROOTS = """[document.body,
    ...document.querySelectorAll('[data-testid^=stBidiComponent], [data-testid^=stBidiComponent] > *')]
    .map(host => host?.shadowRoot ?? host)"""
WATCH_EXCEPTIONS = """new MutationObserver(() => {
    for (const box of document.querySelectorAll('[data-testid=stException]:not([data-seen])')) {
        box.dataset.seen = '';
        console.error('Streamlit exception: ' + box.textContent);
    }
}).observe(document, {childList: true, subtree: true})"""


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


class AppServer:
    """`streamlit run app.py` on a free port, started from a folder that is not the checkout."""

    def __init__(self, home, command=(sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.port")):
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        self.log = self.home.with_name(self.home.name + ".log")
        self.command = command
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def url(self, page="", **query):
        return f"http://127.0.0.1:{self.port}/{page}" + (f"?{urlencode(query)}" if query else "")

    def start(self):
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith(("ANTHROPIC", "OPENAI"))
        }
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.command, str(self.port)],
                cwd=self.home.parent,
                env=environment | {"MAPRO_HOME": str(self.home)},
                stdout=log,
                stderr=log,
            )
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            connection = HTTPConnection("127.0.0.1", self.port, timeout=5)
            try:
                connection.request("GET", "/_stcore/health")
                if connection.getresponse().status == 200:
                    return self
            except OSError:
                pass
            finally:
                connection.close()
            time.sleep(0.03)
        self.stop()
        raise RuntimeError(f"The app did not start:\n{self.log.read_text(encoding='utf-8')}")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        """Kill the server without warning, and start it again on the same port and workspace."""
        self.stop()
        self.start()


def watched_context(browser, faults):
    """A browser context that adds to `faults` each Streamlit exception, script dialog and request off loopback."""
    context = browser.new_context(viewport=SCREEN, reduced_motion="reduce")
    context.set_default_timeout(30_000)
    context.add_init_script(WATCH_EXCEPTIONS)

    def on_request(request):
        address = urlsplit(request.url)
        if address.scheme in ("http", "https") and address.hostname not in ("127.0.0.1", "localhost"):
            faults.append(f"A request left loopback: {request.url}")

    def on_dialog(dialog):
        faults.append(f"A script opened a dialog: {dialog.message}")
        dialog.dismiss()

    context.on("request", on_request)
    context.on("dialog", on_dialog)
    context.on("console", lambda line: line.text.startswith("Streamlit exception") and faults.append(line.text))
    return context


def launch(playwright):
    """Chromium, with no name but localhost resolving, so that a stray request is seen and goes nowhere."""
    rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    return playwright.chromium.launch(executable_path=find_chromium(), args=[rules, "--no-proxy-server"])


def settle(page):
    """Wait until the page's script has run and its elements are drawn."""
    page.wait_for_timeout(150)
    page.wait_for_function(IDLE)


def wait_until_drawn(page, selector="*", text=""):
    """It looks in every frame, where a locator looks only twice a second once it has waited a little."""
    is_there = "root => root?.querySelector(selector) && root.textContent.includes(text)"
    page.wait_for_function(f"([selector, text]) => {ROOTS}.some({is_there}) && ({IDLE})()", arg=[selector, text])


def screenshots(page, stem):
    """Save STEM-light.png and STEM-dark.png. The page is reloaded for each, so that figures are redrawn."""
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        page.reload()
        settle(page)
        page.wait_for_timeout(900)
        page.screenshot(path=f"{stem}-{scheme}.png")


def press(page, name, exact=False):
    """Click the button that can be seen: Streamlit draws a hidden twin of one that has a tooltip."""
    page.get_by_role("button", name=name, exact=exact).filter(visible=True).first.click()


def type_into(page, label, text):
    """Click a field and type over its text, key by key, with no Enter: the field keeps the focus."""
    page.get_by_label(label, exact=True).filter(visible=True).first.click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(text, delay=5)


def _point_at(page, target):
    """`target` is a locator, or a button's name. The mouse goes where it is now, even if it is disabled."""
    if isinstance(target, str):
        target = page.get_by_role("button", name=target).filter(visible=True).first
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def _press_mouse(page, count, held):
    page.mouse.down(click_count=count)
    page.wait_for_timeout(held)
    page.mouse.up(click_count=count)


def slow_click(page, target, held=100):
    """Click as a hand does: the button is held for so many milliseconds, and does not follow a target that moves."""
    _point_at(page, target)
    _press_mouse(page, 1, held)


def double_click(page, target, gap=120):
    """Two clicks on one spot, far enough apart for the page to be drawn again between them."""
    _point_at(page, target)
    _press_mouse(page, 1, 60)
    page.wait_for_timeout(gap)
    _press_mouse(page, 2, 60)


def choose(page, label, option):
    box = page.get_by_role("combobox", name=label)
    box.scroll_into_view_if_needed()
    settle(page)  # A list closes if the page scrolls after it has opened.
    box.click()
    page.get_by_role("option", name=option).click()
    settle(page)


def enter(page, label, text):
    field = page.get_by_label(label, exact=True)
    field.fill(text)
    field.blur()
    settle(page)


def upload(page, key, name, text, encoding="utf-8"):
    """Give a file to the uploader with this key."""
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": text.encode(encoding)}
    page.locator(f".st-key-{key} input[type=file]").set_input_files(file)


def download(page, name):
    """The file that the button of this name downloads."""
    with page.expect_download() as started:
        press(page, name)
    return started.value.path()

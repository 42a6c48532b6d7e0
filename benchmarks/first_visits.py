"""Time the first visit of each page, on a new server and in a new browser: python -m benchmarks.first_visits [PAGE ...]

The run is simulated: two rounds on ten agents with prompts of 1,500 words. Home is timed from its address being
opened, and every other page from the click on its link there, until its slowest part is drawn.
"""

import argparse
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.large_runs import with_faults
from mapro_core.runs.workspace import Workspace
from tests.browser.driving import AppServer, launch, wait_until_drawn, watched_context

AGENTS = 10
SLOWEST_PARTS = {
    "Home": ".listing",
    "Pipeline": ".canvas .count:not(:empty)",
    "Label": ".st-key-thumbnail svg",
    "New run": ".st-key-thumbnail svg",
    "Run": ".plot .point",
    "Rewards": "button.cell",
    "Messages": ".position",
    "Review": "g.node",
    "Results": ".part",
    "Knowledge": ".numbers",
    "Learn": ".position",
}


def first_visit(page: Page, server: AppServer, title: str) -> float:
    began = time.perf_counter()
    page.goto(server.url())
    wait_until_drawn(page, SLOWEST_PARTS["Home"])
    if title != "Home":
        link = page.get_by_role("link", name=title, exact=True)
        link.hover()
        began = time.perf_counter()
        link.click()
        page.wait_for_function("!document.querySelector('.mapro-loop')")  # Home has gone.
        wait_until_drawn(page, SLOWEST_PARTS[title])
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", default=list(SLOWEST_PARTS), metavar="PAGE")
    titles, faults = parser.parse_args().pages, []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        home = Path(folder) / "home"
        with_faults(Workspace(home), AGENTS)
        browser = launch(playwright)
        for title in titles:
            server = AppServer(home).start()
            try:
                with watched_context(browser, faults) as context:
                    print(f"{title:12}{first_visit(context.new_page(), server, title):6.2f} s", flush=True)
            finally:
                server.stop()
    if faults:
        raise SystemExit("\n".join(faults))


if __name__ == "__main__":
    main()

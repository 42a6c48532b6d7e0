"""Time the Label page in Chromium on a large set with long outputs: python -m benchmarks.label_page [ROWS]."""

import json
import os
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.measuring import timed
from mapro_core.runs.labelling.sets import LabelSet, label_set_names
from mapro_core.runs.setting_up.run_draft import RunDraft
from mapro_core.runs.workspace import Workspace
from tests.browser.driving import AppServer, launch, press, settle, upload, watched_context

KEYS = 20
REPLY = "We are sorry to hear that, and will look into it today. " * 30


def measure(page: Page, app: AppServer, rows: int) -> None:
    log = ({"input": f"Ticket {n}. " + "It broke again. " * 20, "recorded_output": f"{n} {REPLY}"} for n in range(rows))
    page.goto(app.url("label"))
    settle(page)
    with timed("Upload and make the set"):
        upload(page, "inputs-file", "log.jsonl", "\n".join(map(json.dumps, log)))
        press(page, "Label the recorded outputs")
        page.locator(".marking .output").wait_for()
    with timed("Reload"):
        page.reload()
        page.locator(".marking .output").wait_for()
    marking = page.locator(".marking").element_handle()
    with timed("From a key to its mark being stored", KEYS):
        for _ in range(KEYS):
            page.keyboard.press("y")
            page.wait_for_function("root => root.querySelector('.saved').textContent == 'Saved'", arg=marking)
    labels = LabelSet(Workspace(), next(iter(label_set_names(Workspace()))))
    for place in range(KEYS, rows):
        labels.label(place, "wrong" if place % 3 else "right", comment="Too long.")
    RunDraft(app.home / "new-run").set("model-anthropic-name", "claude-haiku-5-5")  # It is priced, and never called.
    for tab, words in (("Rubric", "that the draft does not read"), ("Use", "marks.xlsx")):
        with timed(f"The tab {tab}, with every row marked"):
            page.get_by_role("tab", name=tab).click()
            page.get_by_text(words).wait_for()


def main(rows: int) -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        home = Path(folder, "home")
        os.environ["MAPRO_HOME"] = str(home)
        app = AppServer(home).start()
        try:
            measure(watched_context(launch(playwright), []).new_page(), app, rows)
        finally:
            app.stop()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5000)

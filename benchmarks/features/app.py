"""A tour of the app in Chromium, on a server that has just started: each page's first visit and its main clicks."""

import time
from collections.abc import Callable, Iterator
from itertools import chain

from playwright.sync_api import Locator, Page, sync_playwright

from benchmarks.features.jobs import MANY_CALLS, Setting
from benchmarks.features.timing import CLICK, FIRST_VISIT, JOB, Target, Timing
from tests.browser.driving import IDLE, AppServer, choose, enter, launch, press, settle, watched_context

PATIENCE_MS = 60_000
WATCH_THE_SCRIPT = """() => {
    window.scriptRan = false;
    new MutationObserver(() => { window.scriptRan = true })
        .observe(document.querySelector('[data-testid=stApp]'), {attributeFilter: ['data-test-script-state']});
}"""


class Tour:
    def __init__(self, page: Page, server: AppServer, setting: Setting) -> None:
        self.page, self.server, self.setting = page, server, setting

    def timed(self, name: str, target: Target, act: Callable[[], object], shows: Locator | None = None) -> Timing:
        """From the act until the page's script has run, all is drawn, and `shows` is there."""
        settle(self.page)
        self.page.evaluate(WATCH_THE_SCRIPT)
        began, calls = time.perf_counter(), self.setting.model.calls.value
        act()
        self.page.wait_for_function("window.scriptRan")
        if shows:
            shows.first.wait_for(state="attached")
        self.page.wait_for_function(IDLE)
        return Timing(name, time.perf_counter() - began, target, self.setting.model.calls.value - calls)

    def visit(self, name: str, shows: str | None = None) -> Timing:
        link = self.page.get_by_role("link", name=name, exact=True).first
        return self.timed(f"{name}: first visit", FIRST_VISIT, link.click, self.page.locator(shows) if shows else None)

    def click(self, name: str, role: str, label: str, shows: Locator | None = None, target: Target = CLICK) -> Timing:
        control = self.page.get_by_role(role, name=label).filter(visible=True).first
        return self.timed(name, target, control.click, shows)

    def upload(self, name: str, key: str, file: str, shows: str) -> Timing:
        field = self.page.locator(f"[class*={key}] input[type=file]").first
        return self.timed(
            name, JOB, lambda: field.set_input_files(self.setting.folder / file), self.page.get_by_text(shows)
        )

    def download(self, name: str, label: str) -> Timing:
        began = time.perf_counter()
        with self.page.expect_download() as started:
            press(self.page, label)
        started.value.path()
        return Timing(name, time.perf_counter() - began, JOB)

    def home(self) -> Iterator[Timing]:
        began = time.perf_counter()
        self.page.goto(self.server.url())
        self.page.get_by_text("The workspace takes").wait_for()
        self.page.wait_for_function(IDLE)
        yield Timing("Home: first visit", time.perf_counter() - began, FIRST_VISIT)

    def pipeline(self) -> Iterator[Timing]:
        yield self.visit("Pipeline")
        self.page.get_by_role("tab", name="Traces").click()
        yield self.upload("Pipeline: draft from traces", "-traces", "traces.jsonl", "Open the draft")
        yield self.click("Pipeline: open the draft", "button", "Open the draft", self.page.get_by_text("is a draft"))

    def new_run(self) -> Iterator[Timing]:
        page = self.page
        yield self.visit("New run")
        page.get_by_role("radio", name="Upload").click()
        yield self.upload("New run: upload the pipeline", "pipeline-file", "pipeline.json", "Open on the canvas")
        yield self.upload("New run: upload the rows", "rows-file", "rows.jsonl", " validation")
        choose(page, "Provider", "OpenAI")
        enter(page, "Model name", "f")
        press(page, "Address, key and price")
        enter(page, "Base URL", self.setting.model.url)
        page.keyboard.press("Escape")
        enter(page, "Tools file", str(self.setting.folder / "tools.py"))
        choose(page, "Metric", "label")
        cap = page.get_by_label("Cap in calls", exact=True)
        cap.fill(str(MANY_CALLS))
        yield self.timed("New run: change a field", CLICK, cap.blur)
        waiting = page.get_by_text("Waiting for your review")
        yield self.click("New run: start, until a review", "button", "Start the run", waiting, JOB)

    def review(self) -> Iterator[Timing]:
        yield self.visit("Review", "article[data-card]")
        accept = self.page.get_by_role("button", name="Accept", exact=True).first
        yield self.timed("Review: accept", CLICK, accept.click, self.page.locator("article.accepted"))

    def finished_run(self) -> Iterator[Timing]:
        page = self.page
        began = time.perf_counter()
        page.goto(self.server.url("run", run=self.setting.run))
        page.locator(".plot .point").first.wait_for(state="attached")
        yield Timing("Run: link to a finished run", time.perf_counter() - began, FIRST_VISIT)
        yield self.click("Run: switch the axis", "radio", "Model calls")
        yield self.visit("Rewards", "button.cell")
        yield self.timed("Rewards: inspect a cell", CLICK, page.locator("button.cell:not(.inspected)").first.click)
        yield self.visit("Messages", ".position")
        yield self.timed("Review: a finished run", CLICK, page.get_by_role("link", name="Review", exact=True).click)

    def results(self) -> Iterator[Timing]:
        yield self.visit("Results", ".part")
        for tab in ("Faults", "Rows", "Breakdown", "Compare runs", "Export"):
            yield self.click(f"Results: {tab}", "tab", tab)
        yield self.download("Results: download the report", "Download the report")
        yield self.download("Results: save the run", "Save the run")
        self.page.get_by_role("tab", name="Fresh rows").click()
        yield self.upload("Results: upload fresh rows", "st-key-fresh-", "fresh-in-app.jsonl", "Right answer")
        verdict = self.page.get_by_text("On fresh-in-app.jsonl")
        yield self.click("Results: confirm", "button", "Compare on these rows", verdict, JOB)
        press(self.page, "Branch")
        yield self.click("Results: branch", "button", "Make the branch", self.page.get_by_text("Not started"), JOB)

    def label(self) -> Iterator[Timing]:
        page = self.page
        yield self.visit("Label")
        yield self.upload("Label: upload a log", "inputs-file", "log.jsonl", "Label the recorded outputs")
        output = page.locator(".marking .output")
        yield self.click("Label: make the set", "button", "Label the recorded outputs", output, JOB)
        yield self.timed("Label: mark an output", CLICK, lambda: page.keyboard.press("y"), page.get_by_text("1 right"))
        yield self.click("Label: Use", "tab", "Use")
        page.goto(self.server.url("label", set="new"))
        yield self.upload("Label: upload inputs", "inputs-file", "fresh.jsonl", "Run the pipeline")
        yield self.click("Label: run the pipeline", "button", "Run the pipeline", output, JOB)

    def knowledge_and_learn(self) -> Iterator[Timing]:
        yield self.visit("Knowledge")
        yield self.click("Knowledge: write an entry", "button", "Write an entry")
        self.page.get_by_label("The text, as").fill("Mention the warranty.")
        yield self.click("Knowledge: save it", "button", "Save as approved", self.page.get_by_text("Undo write"))
        yield self.visit("Learn", ".position")
        yield self.click("Learn: another lesson", "radio", "2. ")


def time_app(setting: Setting) -> Iterator[Timing]:
    """The workspace must hold a finished run."""
    server, faults = AppServer(setting.home).start(), []
    try:
        with sync_playwright() as playwright:
            page = watched_context(launch(playwright), faults).new_page()
            page.set_default_timeout(PATIENCE_MS)
            tour = Tour(page, server, setting)
            yield from chain(tour.home(), tour.pipeline(), tour.new_run(), tour.review(), tour.finished_run())
            yield from chain(tour.results(), tour.label(), tour.knowledge_and_learn())
    finally:
        server.stop()
    if faults:
        raise SystemExit("\n".join(faults))

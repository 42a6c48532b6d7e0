"""Time the app in Chromium: from the command to the first screen, and from a click to its paint.

    python -m benchmarks.pages [--keep FOLDER] [--agents 10 50] [--repeats 3]

The runs are simulated, with prompts of 1,500 words: 50 rounds of method `paper`, and two of the default method for
the clicks on faults. Building the one with 50 agents takes minutes; --keep saves that next time.
"Working" is the same run going on inside the app's process, against a loopback server with 200 ms replies.
"""

import argparse
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from playwright.sync_api import Locator, Page, sync_playwright

from benchmarks.large_runs import SAMPLE, build, playing, stretched, with_faults
from mapro_core.models.calls import Request
from mapro_core.practice.provider import PracticeProvider
from mapro_core.runs.run import Run
from mapro_core.runs.samples import sample
from mapro_core.runs.setup import Model, Models
from mapro_core.runs.workspace import Workspace
from tests.browser.driving import AppServer, launch, press, settle, watched_context
from tests.model_server import ModelServer

Click = tuple[str, Locator, str]

ROUNDS = 50
TARGETS = {10: 300, 50: 1000}
COMMAND = (shutil.which("mapro", path=Path(sys.executable).parent), "--no-browser", "--port")

# The clock runs in the page, from the click until the frame after the script has ended and `marker` is drawn.
STOPWATCH = """marker => {
    const find = root => root.querySelector(marker)
        || [...root.querySelectorAll('[data-testid^=stBidiComponent], [data-testid^=stBidiComponent] > *')]
            .map(host => host.shadowRoot && find(host.shadowRoot)).find(Boolean);
    // A board that is there already must change, since a working run's polling also runs the script.
    const markup = () => find(document)?.getRootNode().innerHTML, before = markup();
    const drawn = () => find(document) && (!before || markup() !== before);
    const app = document.querySelector('[data-testid=stApp]');
    let ran = false;
    new MutationObserver(() => { ran = true }).observe(app, {attributeFilter: ['data-test-script-state']});
    window.timed = new Promise(done => addEventListener('click', event => {
        const look = () => ran && app.dataset.testScriptState === 'notRunning' && drawn()
            ? setTimeout(() => done(performance.now() - event.timeStamp))
            : performance.now() - event.timeStamp > 20000 ? done(null) : requestAnimationFrame(look);
        requestAnimationFrame(look);
    }, {capture: true, once: true}));
}"""


def clicks(page: Page, reviewing: bool) -> Iterator[Click]:
    """A tour of the pages: each click, and what shows that it has been answered."""

    def link(name: str) -> Locator:
        return page.get_by_role("link", name=name, exact=True)

    yield "Open Rewards", link("Rewards"), "button.cell"
    if (measured := page.get_by_role("radio", name="Measured")).count():  # With no such view, the others are alike.
        yield "Switch the heatmaps", measured, "button.cell"
    yield "Inspect a cell", page.locator("button.cell:not(.inspected)").first, "button.cell"
    yield "Open Messages", link("Messages"), ".position"
    yield "Open Review", link("Review"), "article[data-card]"
    if reviewing:
        yield "Accept a card", page.get_by_role("button", name="Accept", exact=True).first, "article.accepted"
        yield "Undo", page.get_by_role("button", name="Undo last"), "article.pending"
    yield "Open Results", link("Results"), ".part"
    yield "Open Run", link("Run"), ".plot .point"
    yield "Switch the axis", page.get_by_role("radio", name="Model calls"), ".x-title"


def clicks_on_faults(page: Page) -> Iterator[Click]:
    def button(name: str | re.Pattern[str]) -> Locator:
        return page.get_by_role("button", name=name, exact=True).first

    for name, opener in (("A fault's rows", re.compile(r"See \d+ row")), ("A card's rows", "Rows before and after")):
        yield name, button(opener), "article.row"
        page.keyboard.press("Escape")
        page.get_by_role("dialog").wait_for(state="detached")
        settle(page)
    yield "The whole prompt", button("Whole prompts"), ".lines"
    yield "Back to the faults", button("Faults"), "article[data-card]"
    yield "Accept under a fault", button("Accept"), "article.accepted"
    yield "Undo that", button("Undo last"), "article.pending"


def tour(page: Page, repeats: int, route: Callable[[Page], Iterator[Click]]) -> dict[str, list[float]]:
    """The first time for each click includes loading that page's scripts."""
    times: dict[str, list[float]] = {}
    for _ in range(1 + repeats):
        for name, target, marker in route(page):
            target.hover()
            page.evaluate(STOPWATCH, marker)
            target.click()
            if (taken := page.evaluate("window.timed")) is None:
                raise SystemExit(f"{name}: nothing was painted in 20 s.")
            times.setdefault(name, []).append(taken)
    return times


@contextmanager
def continued(run: Run) -> Iterator[Run]:
    """A copy of the run that the app can go on with, since a loopback server plays the practice model's parts."""
    pipeline, script = stretched(len(run.pipeline.agents))

    def reply(call) -> str:
        role = "judge" if call.schema else "agent"
        agent = next((a.name for a in pipeline.agents if call.system[:20] == a.prompt[:20]), "critic_1")
        return provider.send(Request(role, call.system, call.user, agent=agent, draw=call.number)).text

    with playing(script), ModelServer(reply, delay=0.2) as server:
        provider = PracticeProvider(pipeline, sample(SAMPLE).rows)
        kept, store = len(run.history.steps), run.workspace.store
        models = Models(Model("openai:simulated", server.base_url()))
        setup = replace(run.setup, models=models, concurrency=8, inherited=kept)
        copy = store.branch(run.id, kept, "working (simulated)", setup=setup.to_json())
        store.update(copy, review="none")
        yield run.workspace.open(copy)


def first_paint(page: Page, home: Path) -> float:
    """Seconds, with the browser already open and its cache empty."""
    server, began = AppServer(home, COMMAND), time.perf_counter()
    try:
        page.goto(server.start().url(), wait_until="commit")
        page.wait_for_function("document.body?.textContent.includes('Start a practice run')")
        return time.perf_counter() - began
    finally:
        server.stop()


def measure(page: Page, run: Run, repeats: int) -> None:
    agents, server = len(run.pipeline.agents), AppServer(run.workspace.home, COMMAND).start()
    try:
        began = time.perf_counter()
        page.goto(server.url("run", run=run.id))
        page.locator(".plot .point").first.wait_for(state="attached")
        print(f"\n{agents} agents, {ROUNDS} rounds. A cold deep link took {time.perf_counter() - began:.1f} s.")
        idle = tour(page, repeats, partial(clicks, reviewing=True))
        page.goto(server.url("review", run=with_faults(run.workspace, agents).id))
        page.locator("g.node").first.wait_for()
        idle |= tour(page, repeats, clicks_on_faults)
        with continued(run) as copy:
            page.goto(server.url("run", run=copy.id))
            press(page, "Auto")
            page.get_by_text("· Working").wait_for()
            settle(page)
            busy = tour(page, repeats, partial(clicks, reviewing=False))
            if not copy.working:
                raise SystemExit(f"The run stopped working during the tour: {copy.cause or copy.history.stopped}")
    finally:
        server.stop()
    print(f"{'Click to paint, ms':22}{'first':>8}{'idle':>8}{'working':>9}   target {TARGETS.get(agents, 'none')}")
    for name, (first, *again) in idle.items():
        working = f"{statistics.median(busy[name][1:]):.0f}" if name in busy else "-"
        print(f"{name:22}{first:8.0f}{statistics.median(again):8.0f}{working:>9}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the built runs")
    parser.add_argument("--agents", type=int, nargs="+", default=list(TARGETS))
    parser.add_argument("--repeats", type=int, default=3)
    arguments, faults = parser.parse_args(), []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, sync_playwright() as playwright:
        browser, folder = launch(playwright), Path(scratch)
        starts = [first_paint(watched_context(browser, faults).new_page(), folder / "empty") for _ in range(3)]
        print(f"From the command to the first screen: {statistics.median(starts):.1f} s (target 4 s)", flush=True)
        for agents in arguments.agents:
            home = (arguments.keep or folder) / f"{agents}-agents"
            run = build(Workspace(home), agents, ROUNDS)[0]
            copy = Workspace(shutil.copytree(home, folder / f"timed-{agents}"))
            with watched_context(browser, faults) as context:
                measure(context.new_page(), copy.open(run.id), arguments.repeats)
    if faults:
        raise SystemExit("\n".join(faults))


if __name__ == "__main__":
    main()

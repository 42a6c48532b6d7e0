import gzip
import re

from playwright.sync_api import expect

from mapro_core.pipeline.formats.read import parse_pipeline
from mapro_core.runs.results.report import report
from mapro_core.runs.workspace import Workspace
from tests.browser.driving import ROOT, choose, download, enter, press, settle, slow_click

COUNT_CLICKS = (
    "addEventListener('click', event => { if (event.detail) window.clicks = (window.clicks || 0) + 1 }, true)"
)


def test_a_new_user_vetoes_within_five_clicks_and_takes_the_run_to_its_end(app, page):
    page.add_init_script(COUNT_CLICKS)
    page.goto(app.url())
    press(page, "Start a practice run")
    press(page, re.compile(r"Review \d+ mutation"))
    press(page, "Veto", exact=True)
    press(page, "Veto it")
    expect(page.locator("article.vetoed").first).to_be_visible()
    assert 0 < page.evaluate("window.clicks") <= 5
    workspace = Workspace()
    run = workspace.open(page.url.partition("run=")[2].partition("&")[0])
    veto = run.steering.decisions[0]
    assert (run.steering.review, run.setup.options.always_judge) == ("adopted", True)
    expect(page.locator("article.vetoed").first).to_contain_text(str(run.history.evidence[veto.candidate]))
    expect(page.get_by_role("heading", name="Faults: 0 of")).to_be_visible()

    page.get_by_role("link", name="Run", exact=True).click()
    expect(page.get_by_text("Waiting for your review")).to_be_visible()
    choose(page, "Review mode", "Review none")
    steps = len(run.history.steps)
    press(page, "Step")
    for _ in range(600):  # The page looks the same before and after this step.
        if len(run.history.steps) > steps and not run.working:
            break
        page.wait_for_timeout(50)
    expect(page.locator(".mapro-stages li.done", has_text="select")).to_be_visible()
    expect(page.get_by_text("Round 1 · Paused")).to_be_visible()
    assert run.history.steps[-1].stage == "select"
    press(page, "Auto")
    press(page, "See the results")

    test = run.history.test
    expect(page.get_by_test_id("stMetricValue")).to_have_text([f"{test.before:.0%}", f"{test.after:.0%}"])
    expect(page.get_by_text("Simulated: these numbers")).to_be_visible()
    assert test.after > test.before
    assert veto.candidate not in run.history.held(run.history.champion)
    page.get_by_role("tab", name="Faults").click()
    faults = report(run).faults
    expect(page.locator(".faults td:first-child")).to_have_text([f"{f.number}. {f.text}" for f in faults])
    assert "fixed" in [fault.status for fault in faults]
    page.get_by_role("tab", name="Export").click()
    exported = download(page, "Download pipeline.yaml").read_text(encoding="utf-8")
    assert parse_pipeline({"pipeline.yaml": exported}).pipeline.prompts == run.prompts != run.pipeline.prompts

    press(page, "Rename")
    enter(page, "Name", "First try")
    press(page, "Save the name")
    expect(page.get_by_role("combobox", name="Run")).to_have_value(f"First try · {run.id}")
    page.keyboard.press("Escape")
    press(page, "Branch")
    enter(page, "Go on from the end of round", "1")
    press(page, "Make the branch")
    expect(page.get_by_text("Round 1 · ")).to_be_visible()
    branch = workspace.runs()[0]
    assert branch.name == "First try, from round 1"

    settle(page)
    page.locator(".plot .point").nth(1).click(force=True)
    page.wait_for_url("**/rewards?*round=1*")
    page.get_by_role("link", name="Results").click()
    press(page, "Delete")
    expect(page.get_by_text("erased for good")).to_be_visible()
    assert workspace.runs()[0] == branch
    press(page, "Delete for good")
    expect(page.get_by_text("Your runs")).to_be_visible()
    assert branch.id not in [summary.id for summary in workspace.runs()]
    slow_click(page, page.locator(".listing tr", has_text=workspace.runs()[0].id).locator("td").last)
    page.wait_for_url(f"**/results?run={workspace.runs()[0].id}")


def visit_every_page(page):
    shown = {
        "Run": ".plot",
        "Rewards": "button.cell",
        "Messages": ".position",
        "Review": ".fault",
        "Results": ".part",
    }
    for name, marker in shown.items():
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator(marker).first).to_be_attached()


def test_the_recorded_run_opens_on_every_page_and_is_not_called_simulated(app, page):
    page.goto(app.url())
    press(page, "Open the recorded run")
    expect(page).to_have_url(re.compile("run="))  # Leaving the page sooner would show another test's run.
    visit_every_page(page)
    expect(page.get_by_text("Simulated")).to_have_count(0)


def test_a_run_of_store_format_1_opens_on_every_page(fresh_app, page):
    stored = ROOT / "tests" / "store" / "format-1.sqlite.gz"
    (fresh_app.home / "workspace.db").write_bytes(gzip.decompress(stored.read_bytes()))
    runs = {summary.name: summary.id for summary in Workspace(fresh_app.home).runs()}
    page.goto(fresh_app.url("run", run=runs["finished"]))
    expect(page.get_by_text("from 30% to 70%")).to_be_visible()
    visit_every_page(page)
    page.goto(fresh_app.url("review", run=runs["waiting"]))
    expect(page.locator("article.vetoed")).to_contain_text("Too vague.")
    expect(page.get_by_role("button", name="See 1 row").first).to_be_visible()

from playwright.sync_api import expect

from mapro_core.runs.workspace import Workspace
from mapro_core.search.steering.decisions import Decision
from tests.browser.driving import enter, settle, slow_click


def test_a_cheaper_run_from_the_form_to_its_chart_and_export(fresh_app, page):
    page.goto(fresh_app.url("new_run"))
    page.get_by_text("Try cheaper models").click()
    expect(page.get_by_role("alert")).to_contain_text("takes at least 73 test rows")
    enter(page, "Margin in points", "15")
    expect(page.get_by_text("can rule out a loss of 15 points")).to_be_visible()
    slow_click(page, "Start the run")
    page.wait_for_url("**/run?*")
    workspace = Workspace(fresh_app.home)
    run = workspace.open(workspace.runs()[0].id)
    page.goto(fresh_app.url("review", run=run.id))
    expect(page.get_by_text("The same prompt, on practice:small").first).to_be_visible(timeout=30_000)
    while run.working:
        page.wait_for_timeout(100)
    while not run.history.finished:
        run.decide(*(Decision("accept", mutation) for mutation in run.waiting))
        run.work()
    page.goto(fresh_app.url("results", run=run.id))
    expect(page.get_by_text("No worse, within 15 points")).to_be_visible()
    expect(page.get_by_text("Cost of 1,000 rows (simulated)")).to_be_visible()
    settle(page)
    page.get_by_role("tab", name="Export").click()
    expect(page.get_by_role("button", name="Download models.json")).to_be_visible()

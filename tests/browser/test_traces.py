from pathlib import Path

from playwright.sync_api import expect

from mapro_core.runs.setting_up.pipeline_draft import Drafts
from tests.browser.driving import AppServer, settle
from tests.data.tracing import call, otlp, result

MARKUP = "<img src=/from-a-trace/a> ![b](/from-a-trace/b)"


def test_one_file_of_traces_gives_the_pipeline_and_its_rows(page, tmp_path: Path):
    marks = [result(MARKUP, 1), result("user_feedback", 0, "Too curt.")]
    spans = [call(n, 1, f"Read. {MARKUP}", f"Ticket {n}", f"Note {n}", "reader") for n in range(12)]
    spans += [call(n, 2, "Answer.", f"Note {n}", MARKUP, "writer", events=marks) for n in range(12)]
    (tmp_path / "traces.json").write_text(otlp(spans))
    app = AppServer(tmp_path / "home").start()
    try:
        page.goto(app.url("pipeline"))
        page.get_by_role("tab", name="Traces").click()
        page.locator("[class*=-traces] input[type=file]").set_input_files(tmp_path / "traces.json")
        page.get_by_role("button", name="Open the draft").click()
        expect(page.get_by_text("This is a draft from 12 of 12 traces")).to_be_visible()
        settle(page)
        assert Drafts(app.home).current.pipeline.prompts == {"reader": f"Read. {MARKUP}", "writer": "Answer."}
        assert not page.locator("img[src^='/from-a-trace/']").count()

        page.goto(app.url("new_run"))
        page.locator("input[type=file]").first.set_input_files(tmp_path / "traces.json")
        expect(page.get_by_text("Rejected: 12")).to_be_visible()
        expect(page.get_by_text("6 training")).to_be_visible()
        assert not page.locator("img[src^='/from-a-trace/']").count()
    finally:
        app.stop()

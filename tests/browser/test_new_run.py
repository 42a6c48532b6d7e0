"""Setting up a run with a hand's timing, and mending one that has paused."""

from playwright.sync_api import expect

from mapro_core.runs.workspace import Workspace
from tests.browser.driving import choose, double_click, press, settle, slow_click, type_into, upload
from tests.model_server import MODEL, Answer, ModelServer, Status
from tests.reliability import scenario

KEY = "typed-key-5512"


def visit(page, name):
    slow_click(page, page.get_by_role("link", name=name, exact=True))
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
    settle(page)


def test_the_form_outlives_other_pages_a_reload_and_a_failed_start_and_starts_one_run(app, page, tmp_path):
    scenario.write_files(tmp_path, rows=24)
    rows = (tmp_path / "rows.csv").read_text(encoding="utf-8").replace("Ticket", "Tické")
    with ModelServer(lambda call: scenario.play(call) if call.system else "OK", key=KEY) as server:
        page.goto(app.url("new_run", origin="Upload"))
        upload(page, "pipeline-file", "pipeline.json", (tmp_path / "pipeline.json").read_text(encoding="utf-8"))
        expect(page.get_by_role("button", name="Open on the canvas")).to_be_visible()
        upload(page, "rows-file", "rows.csv", rows, "windows-1252")
        expect(page.get_by_role("alert")).to_contain_text("the field “Encoding”")
        type_into(page, "Encoding", "windows-1252")
        choose(page, "Provider", "OpenAI")
        type_into(page, "Model name", MODEL)
        slow_click(page, "Address, key and price")
        type_into(page, "Base URL", server.url)  # It lacks its /v1.
        type_into(page, "Key", KEY)
        type_into(page, "Dollars per million tokens in", "3")
        page.keyboard.press("Tab")
        expect(page.get_by_role("alert")).to_contain_text("Only half of the price")
        type_into(page, "Dollars per million tokens out", "15")
        page.keyboard.press("Escape")
        press(page, "Thinking effort")
        choose(page, "The mutator", "high")
        page.keyboard.press("Escape")
        choose(page, "Metric", "label")
        type_into(page, "Cap in calls", "300")
        before = len(Workspace().runs())
        slow_click(page, "Start the run")
        expect(page.get_by_role("alert")).to_contain_text("/v1")
        press(page, "Address, key and price")
        type_into(page, "Base URL", server.base_url())
        page.keyboard.press("Enter")
        page.keyboard.press("Escape")
        type_into(page, "Cap in dollars", "2")
        visit(page, "Knowledge")
        visit(page, "New run")
        page.reload()
        expect(page.get_by_text("guessed at 200 tokens")).to_be_visible()
        press(page, "Try it on 3 rows")
        expect(page.get_by_role("dialog").get_by_role("columnheader", name="Answer read")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.get_by_text("measured on 3 of your rows")).to_be_visible()
        double_click(page, "Start the run")
        expect(page.get_by_text("Waiting for your review")).to_be_visible()

    runs = Workspace().runs()
    run = Workspace().open(runs[0].id)
    assert len(runs) == before + 1
    assert (run.caps.calls, run.caps.cost, run.setup.metric) == (300, 2.0, "label")
    assert (run.setup.models.default.price.output, len(run.rows)) == (15, 24)
    assert {role: model.effort for role, model in run.setup.models.roles.items()} == {"mutator": "high"}
    assert "Tické" in server.calls[-1].user
    assert not [file for file in (*app.home.rglob("*.*"), app.log) if KEY.encode() in file.read_bytes()]


def test_a_diagram_opens_on_the_canvas_and_its_rows_are_still_there(fresh_app, page):
    page.goto(fresh_app.url())
    press(page, "Upload it")
    upload(page, "pipeline-file", "flow.mmd", "flowchart LR\n  reader --> writer")
    expect(page.get_by_role("button", name="Remove flow.mmd")).to_be_visible()
    upload(page, "rows-file", "rows.csv", "input,target\n" + "".join(f"row {n},{n % 2}\n" for n in range(40)))
    expect(page.get_by_text("20 training")).to_be_visible()
    press(page, "Open on the canvas")
    expect(page.get_by_label("Name", exact=True)).to_have_value("reader")
    page.goto(fresh_app.url("new_run", origin="Sample"))
    settle(page)
    page.get_by_role("link", name="Pipeline", exact=True).click()
    page.get_by_role("textbox", name="Prompt", exact=True).click()
    page.keyboard.type("Read it.")
    slow_click(page, "Optimize")
    expect(page.get_by_text("as it stands on the Pipeline page")).to_be_visible()
    expect(page.get_by_text("20 training")).to_be_visible()
    expect(page.get_by_label("Model name")).to_be_visible()  # The practice model could not play it.
    page.get_by_text("Split, or a separate test file").click()
    type_into(page, "Training %", "80")
    page.keyboard.press("Tab")
    expect(page.get_by_role("alert")).to_contain_text("add up to 105")


def test_trouble_shows_on_any_page_and_a_paused_run_goes_on_at_a_new_address(app, page, tmp_path):
    scenario.write_files(tmp_path, rows=24)
    limited = ModelServer(lambda call: Status(429, headers={"Retry-After": "2"}))
    with limited, ModelServer(scenario.play, key=KEY) as other:
        run = scenario.create(Workspace(), tmp_path, limited)
        page.goto(app.url("run", run=run.id))
        press(page, "Auto")
        expect(page.get_by_text("rate-limited, retrying")).to_be_visible()
        visit(page, "New run")
        expect(page.get_by_text("rate-limited, retrying")).to_be_visible()
        limited.script = lambda call: Answer("No.", "refused") if call.schema else scenario.play(call)
        expect(page.get_by_text("Every call to the blamer failed: it refused")).to_be_visible()
        page.get_by_role("link", name="Open the run").click()
        expect(page.get_by_role("alert")).to_contain_text("the field “Another model for”")
        press(page, "Models and key")
        press(page, "Address, key and price")
        type_into(page, "Base URL", other.base_url())
        type_into(page, "Key", KEY)
        page.keyboard.press("Tab")
        press(page, "Address, key and price")
        settle(page)
        slow_click(page, "Check and go on")
        expect(page.get_by_text("Round 1 · Finished")).to_be_visible()
    assert "are urgent" in run.prompts["agent1"]


def test_a_pipeline_with_tools_is_told_of_their_calls_and_a_pasted_secret_is_not_stored(app, page):
    page.goto(app.url("new_run"))
    choose(page, "Sample", "Support desk")
    expect(page.get_by_text("The tools will really be called (find_order)")).to_be_visible()
    type_into(page, "Tools file", "no-such-tools.py")
    slow_click(page, "Try it on 3 rows")
    expect(page.get_by_role("alert").first).to_contain_text("no-such-tools.py")
    choose(page, "Provider", "Anthropic")
    press(page, "Address, key and price")
    type_into(page, "Headers", f"X-Team={KEY}")
    page.keyboard.press("Escape")
    expect(page.get_by_text("Line 1 of “Headers”")).to_be_visible()
    stored = (app.home / "new-run" / "draft.json").read_text(encoding="utf-8")
    assert ("no-such-tools.py" in stored, KEY in stored) == (True, False)
    press(page, "Clear the form")
    expect(page.get_by_role("combobox", name="Sample")).to_have_value("Film reviews (chain)")

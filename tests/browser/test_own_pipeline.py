import json

from playwright.sync_api import expect

from mapro_core.runs.workspace import Workspace
from tests.browser.driving import choose, download, enter, press, settle, upload
from tests.model_server import ModelServer

KEY = "marked-key-7731"
MARKUP = "=cmd() <img src=x onerror=alert(1)> ![](http://a.invalid/x) __b__ $x$ </script>"
NAME = "<b>x</b> ![](http://a.invalid/n)"
PIPELINE = {
    "name": MARKUP,
    "agents": {NAME: {"prompt": f"Guess. Keep {MARKUP}", "candidates": [f"Think. Keep {MARKUP}"]}},
}


def rows(numbers):
    return "left;right\n" + "".join(f"{MARKUP} n{n};{('even', 'odd')[n % 2]}\n" for n in numbers)


def reply(call):
    right = ("even", "odd")[call.user.rstrip()[-1] in "13579"]
    return f"{MARKUP} {right if call.system.startswith('Think') else 'unsure'}"


def test_uploads_run_on_a_server_and_their_markup_stays_text(fresh_app, page, tmp_path):
    app = fresh_app  # New run keeps its draft, which other tests would find.
    with ModelServer(reply, key=KEY) as server:
        page.goto(app.url("new_run", origin="Upload"))
        upload(page, "pipeline-file", "pipeline.yaml", "agents: {a: Hello}\nedges: [[a, b]]")
        expect(page.get_by_role("alert")).to_contain_text("'b'")
        page.locator(".st-key-pipeline-file").get_by_role("button", name="Remove").click()
        upload(page, "pipeline-file", "pipeline.json", json.dumps(PIPELINE))
        expect(page.get_by_test_id("stGraphVizChart")).to_contain_text("<b>x</b>")
        upload(page, "rows-file", "rows.csv", rows(range(60)))
        expect(page.get_by_text("leave this open")).to_be_visible()
        choose(page, "Right answer", "right")
        expect(page.get_by_role("combobox", name="Provider")).to_have_value("Anthropic")  # Practice cannot play it.
        expect(page.locator(".listing tbody tr")).to_have_count(20)

        page.get_by_role("heading", name="New run").scroll_into_view_if_needed()  # Scrolling closes an open list.
        settle(page)
        choose(page, "Provider", "OpenAI")
        enter(page, "Model name", "test-model")
        press(page, "Address, key and price")
        enter(page, "Base URL", server.base_url())
        enter(page, "Key", KEY)
        page.keyboard.press("Escape")
        choose(page, "Metric", "label")
        enter(page, "Cap in calls", "300")
        press(page, "More")
        page.get_by_text("Propose mutations").click()
        page.keyboard.press("Escape")
        settle(page)
        assert not server.calls
        press(page, "Try it on 3 rows")
        expect(page.locator("[role=dialog] .rollout").get_by_text(f"{MARKUP} unsure", exact=True)).to_have_count(3)
        page.keyboard.press("Escape")
        press(page, "Start the run")
        press(page, "See the results")

        expect(page.get_by_text("A reliable gain: from 0% to 100% on 15")).to_be_visible()
        expect(page.locator(".part b").first).to_have_text(NAME)
        expect(page.locator(".part .words")).to_contain_text(MARKUP)
        expect(page.locator(".lost li")).to_have_text("Guess.")
        page.get_by_role("tab", name="Rows: 15 fixed, 0 broken").click()
        expect(page.locator(".part td > p").first).to_contain_text(f"{MARKUP} unsure")
        page.get_by_role("tab", name="Compare runs").click()
        expect(page.locator(".chart figcaption")).to_contain_text(MARKUP)
        page.get_by_role("tab", name="Fresh rows").click()
        run = Workspace().runs()[0].id
        upload(page, f"fresh-{run}-file", "new.csv", rows(range(55, 68)).replace("left;right", "input;target"))
        expect(page.get_by_role("button", name="Compare on these rows")).to_be_enabled()
        press(page, "Compare on these rows")
        expect(page.get_by_text("from 0% to 100% on 8 held-out rows")).to_be_visible()

    for name in ("Run", "Rewards", "Messages", "Review", "Results"):
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
        settle(page)
        assert KEY not in page.content()
        expect(page.get_by_text(KEY)).to_have_count(0)  # This looks inside the components too.

    page.get_by_role("tab", name="Export").click()
    page.get_by_text("Include the text of rows").click()
    settle(page)
    report = download(page, "Download the report").rename(tmp_path / "report.html")
    page.goto(report.as_uri())
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator(".part td > p").first).to_contain_text(f"{MARKUP} unsure")
    expect(page.locator(".chart figcaption span").first).to_have_text("Training")
    expect(page.locator("img")).to_have_count(0)
    assert not [file for file in (*app.home.rglob("*.*"), app.log, report) if KEY.encode() in file.read_bytes()]

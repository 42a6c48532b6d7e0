from playwright.sync_api import expect

from mapro_core.search.steering.decisions import Decision
from tests.browser.driving import settle, slow_click, type_into, upload
from tests.browser.test_review import practice_run


def reviews(count):
    return "text,label\n" + "".join(f"Café film number {n} was a joy.,positive\n" for n in range(count))


def test_no_verdict_stands_beside_other_rows_or_other_prompts(app, page):
    run = practice_run("none", rounds=1)
    page.goto(app.url("results", run=run.id))
    expect(page.get_by_text("A reliable gain")).to_be_visible()
    page.get_by_role("tab", name="Fresh rows").click()
    saved_on_windows = {"name": "first.csv", "mimeType": "text/csv", "buffer": reviews(7).encode("cp1252")}
    page.locator("input[type=file]").set_input_files(saved_on_windows)
    expect(page.get_by_role("alert")).to_contain_text("not UTF-8")
    settle(page)
    type_into(page, "Encoding", "windows-1252")
    slow_click(page, "Compare on these rows")
    expect(page.get_by_text("on 7 held-out rows")).to_be_visible()
    page.get_by_role("tab", name="Export").click()
    expect(page.get_by_role("button", name="Download the report")).to_be_visible()
    page.get_by_role("tab", name="Fresh rows").click()
    expect(page.get_by_text("On first.csv")).to_be_visible()
    expect(page.get_by_text("on 7 held-out rows")).to_be_visible()
    upload(page, f"fresh-{run.id}-file", "second.csv", reviews(3))
    expect(page.get_by_text("on 7 held-out rows")).to_have_count(0)

    run.decide(Decision("veto", min(run.champion.mutations)))
    page.get_by_role("tab", name="Export").click()
    expect(page.get_by_text("a decision has changed the prompts")).to_be_visible()
    expect(page.get_by_text("A reliable gain")).to_have_count(0)
    expect(page.get_by_test_id("stMetricValue")).to_have_count(0)
    page.get_by_role("tab", name="Export").click()
    expect(page.get_by_text("These prompts have not been tested")).to_be_visible()
    page.get_by_role("tab", name="Compare runs").click()
    expect(page.locator(".plot")).to_be_attached()
    expect(page.locator(".gains")).to_have_count(0)

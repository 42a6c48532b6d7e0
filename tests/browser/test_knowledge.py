from pathlib import Path

from playwright.sync_api import expect

from mapro_core.knowledge.lessons import ranked
from mapro_core.runs.workspace import Workspace
from tests.browser.driving import choose, settle
from tests.knowledge.bases import practice_run

MARKUP = '<img src="http://example.invalid/x" onerror="alert(1)"> ![](http://example.invalid/y) __a__'


def press(page, name):
    page.get_by_role("button", name=name, exact=" " not in name).last.click()
    settle(page)


def test_two_runs_suggest_entries_and_the_one_approved_and_merged_reaches_a_third(fresh_app, page):
    workspace = Workspace()
    for seed in (1, 2):
        practice_run(workspace, seed, rounds=3)
    base = workspace.knowledge
    first, second = [each for each in ranked(base.lessons().values()) if each.evidence(True).proposed > 1][:2]
    page.goto(fresh_app.url("knowledge"))
    expect(page.get_by_text("Simulated. ")).to_be_visible()
    page.get_by_test_id("stDataFrame").first.hover(position={"x": 100, "y": 88})
    page.get_by_test_id("stDataFrame").first.click(position={"x": 100, "y": 88}, delay=50)
    page.wait_for_url("**entry=*")
    page.get_by_role("textbox", name="Search").fill(first.entry.text)
    page.keyboard.press("Enter")
    settle(page)
    expect(page.locator(".mapro-strong")).to_have_text(first.entry.text)
    press(page, "Approve")
    press(page, "Merge")
    page.get_by_role("dialog").get_by_role("combobox").fill(second.entry.text)
    page.get_by_role("option").filter(has_text=second.entry.text).click()
    page.get_by_text("the most alike first").click(force=True)
    press(page, "Merge them")
    expect(
        page.get_by_text(f"Proposed {first.evidence(True).proposed + second.evidence(True).proposed},")
    ).to_be_visible()
    assert base.find(second.entry.id).entry.id == first.entry.id

    page.goto(fresh_app.url("new_run"))
    choose(page, "Review", "Review all")  # The entry then has a card, whether or not it works.
    press(page, "Start the run")
    page.wait_for_url("**/run?*")
    third = workspace.open(workspace.runs()[0].id)
    assert {each.id for each in third.setup.refinements} == {first.entry.id}
    page.get_by_role("link", name="Review").first.click()
    page.get_by_role("button", name="knowledge base").first.click()
    expect(page.locator(".mapro-strong")).to_have_text(first.entry.text)
    expect(page.get_by_text("Seeded from this entry")).to_be_visible()


def test_an_entry_is_written_shared_and_its_conflict_settled_as_text(app, page, tmp_path):
    base = Workspace().knowledge
    page.goto(app.url("knowledge"))
    press(page, "Write an entry")
    page.get_by_label("The sentence").fill(MARKUP)
    page.get_by_role("textbox", name="Only for these roles").fill("nobody")
    press(page, "Save as approved")
    expect(page.locator(".mapro-strong")).to_have_text(MARKUP)
    press(page, "Retire")
    press(page, "Undo retire")
    expect(page.get_by_text("Approved · for nobody")).to_be_visible()

    page.get_by_role("button", name="Share").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Knowledge file").click()
    theirs = tmp_path / "theirs.yaml"
    theirs.write_text(Path(download.value.path()).read_text("utf-8").replace("__a__", "__b__"), "utf-8")
    [ours] = [each.entry for each in base.lessons().values() if each.entry.text == MARKUP]
    base.amend([ours], tags=("mine",))
    page.locator("input[type=file]").set_input_files(theirs)
    expect(page.get_by_text("Conflicts: 1.")).to_be_visible()
    press(page, "Import")
    expect(page.locator(".mapro-warning")).to_contain_text(f"Ours: {MARKUP}")
    press(page, "Take theirs")
    assert base.entry(ours.id).text.endswith("__b__") and not base.conflicts()
